package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.StoreState;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Violation;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/// P2 and P4: a retired identity is never a member again, and a store that could record its retirement never serves.
final class RetirementIsFinal implements Invariant {
    private final Set<String> retired = new HashSet<>();
    private final Map<String, String> openStoreByIncarnation = new HashMap<>();
    private final Set<String> retiredStores = new HashSet<>();
    private final Set<String> retiredOnAFork = new HashSet<>();
    private final SimulatedCluster cluster;

    RetirementIsFinal(SimulatedCluster cluster) {
        this.cluster = cluster;
    }

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        authority.retired().forEach(retirement -> retired.add(retirement.replica()));
        for (Authority.Member member : authority.members()) {
            Violation.unless(!retired.contains(member.replica()), "%s is retired, and a member", member);
        }
        for (String voter : authority.voters()) {
            Violation.unless(authority.member(voter).isPresent(), "%s votes, and is no member", voter);
        }
    }

    /// Only a node that hears of such a retirement must keep to it.
    @Override
    public void forkWritten(Authority fork) {
        fork.retired().forEach(retirement -> retiredOnAFork.add(retirement.replica()));
    }

    @Override
    public void replicaReported(String node, ReplicaReport report) {
        if (report.state() == StoreState.RETIRED) {
            Violation.unless(
                    retired.contains(report.replica()) || retiredOnAFork.contains(report.replica()),
                    "%s retired by itself",
                    report);
            if (!cluster.machine(node).agent().disk().hadError()) {
                retiredStores.add(openStoreByIncarnation.get(report.incarnation()));
            }
        } else if (report.storeId() != null) {
            Violation.unless(!retiredStores.contains(report.storeId()), "%s came back from retirement", report);
            openStoreByIncarnation.put(report.incarnation(), report.storeId());
        }
    }
}
