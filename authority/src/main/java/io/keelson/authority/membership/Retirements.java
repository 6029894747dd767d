package io.keelson.authority.membership;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Retirement;
import io.keelson.authority.Reason;
import io.keelson.authority.maintenance.EvacuationProgress;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.VolumeState;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/// The record of identities that are gone for good (P2, P5).
public final class Retirements {
    /// How many of the latest stay on record although nothing needs them.
    static final int HISTORY = 16;

    private Retirements() {}

    public static Decision retireLeavingLearners(VolumeState volume) {
        return Decision.all(volume.members().stream()
                .filter(member -> member.leaving() && !volume.isVoter(member))
                .map(member -> retire(volume, member, reason(volume, member))));
    }

    private static String reason(VolumeState volume, Member member) {
        if (volume.orders(member.node()).moving().contains(member.replica())) {
            return EvacuationProgress.EVACUATED;
        }
        if (member.replacement() == null) {
            return "Surplus";
        }
        if (volume.lost(member)) {
            return "StoreLost";
        }
        if (volume.askedToGo(member)) {
            return "Requested";
        }
        if (!volume.alive(member.node())) {
            return "NodeGone";
        }
        return volume.memory().troubleSinceMillis().containsKey(member.replica()) ? "OpenTimeout" : "Replaced";
    }

    public static Decision retire(VolumeState volume, Member member, String reason) {
        String time = volume.observation().now().truncatedTo(ChronoUnit.SECONDS).toString();
        String news =
                "Retired " + member.describe() + " (" + reason + "). Its store is kept until its Replica is deleted.";
        return new Decision.Retire(new Retirement(member.replica(), member.replacement(), reason, time))
                .and(Decision.event(Reason.REPLICA_RETIRED, news));
    }

    /// Forgetting a retirement revives nothing: only members count, and [Identities] gives out no name twice.
    public static Decision prune(VolumeState volume) {
        Authority authority = volume.authority();
        List<Retirement> retired = authority.retired();
        if (retired.size() <= HISTORY) {
            return Decision.none();
        }
        Set<String> existing = volume.request().replicaRequests().keySet();
        Set<String> needed = new HashSet<>(existing);
        Stream<String> live = authority.members().stream().map(Member::replica);
        Stream<String> deleted =
                existing.stream().filter(replica -> volume.requestFor(replica).delete());
        Stream.concat(live, deleted).forEach(replica -> needed.addAll(authority.replacements(replica)));
        return Decision.all(retired.subList(0, retired.size() - HISTORY).stream()
                .filter(retirement -> !needed.contains(retirement.replica()))
                .map(Decision.ForgetRetirement::new));
    }
}
