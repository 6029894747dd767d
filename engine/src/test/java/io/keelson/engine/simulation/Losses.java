package io.keelson.engine.simulation;

import io.keelson.authority.Authority;
import io.keelson.authority.Proposal;
import io.keelson.authority.ReplicaReport;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Watcher;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Keeps the loss of disks within what the promise covers, or else remembers that a salvage is owed.
final class Losses implements Watcher {
    private final SimulatedCluster cluster;
    private final Set<String> wiped = new HashSet<>();
    private final List<Proposal> proposals = new ArrayList<>();
    private @Nullable String survivor;
    private boolean salvageAsked;
    private @Nullable Machine holderOfMovedDisk;

    Losses(SimulatedCluster cluster) {
        this.cluster = cluster;
        cluster.watch(this);
    }

    @Override
    public void replicaReported(String node, ReplicaReport report) {
        if (report.leadership() != null && report.leadership().proposal() != null) {
            proposals.add(report.leadership().proposal());
        }
    }

    /// Returns the machines to wipe: this one, unless that could leave no fence quorum.
    List<Machine> wipeIfCovered(Machine victim) {
        List<String> hit = replicasOn(List.of(victim));
        boolean covered =
                possibleVoterSets().allMatch(voters -> voters.stream().anyMatch(voter -> !hit.contains(voter)));
        if (!covered || !intact()) {
            return List.of();
        }
        wiped.addAll(hit);
        return List.of(victim);
    }

    /// Returns the machines to wipe: all others, if this one is sure to keep a complete store.
    List<Machine> wipeAllBut(Machine spared) {
        List<String> kept = replicasOn(List.of(spared));
        if (kept.size() != 1 || !possibleVoterSets().allMatch(voters -> voters.containsAll(kept)) || !intact()) {
            return List.of();
        }
        List<Machine> victims = cluster.machines().stream()
                .filter(machine -> !machine.equals(spared))
                .toList();
        survivor = kept.getFirst();
        wiped.addAll(replicasOn(victims));
        return victims;
    }

    /// Whether a disk may move. Its old node reports its stores as lost, so no other loss comes after that. Nor
    /// does another disk move: if one of two lands beside another voter, elections wait for a person.
    boolean mayMoveDisk(Machine from, Machine to) {
        boolean allowed = hasDiskMoved()
                ? from.equals(holderOfMovedDisk)
                : intact() && wiped.isEmpty() && cluster.rot().isEmpty();
        if (allowed) {
            holderOfMovedDisk = to;
        }
        return allowed;
    }

    boolean hasDiskMoved() {
        return holderOfMovedDisk != null;
    }

    /// The replica that a disaster spared, for as long as a wiped store is still a voter.
    Optional<String> survivor() {
        return Optional.ofNullable(survivor)
                .filter(_ -> authority().voters().stream().anyMatch(wiped::contains));
    }

    /// Whether a salvage from this replica would leave a store to go on from. No disk is wiped after one that would.
    boolean maySalvageFrom(String replica) {
        if (cluster.api().rolledBack() || hasDiskMoved()) {
            return false;
        }
        salvageAsked |= !wiped.contains(replica);
        return !wiped.contains(replica);
    }

    /// Whether all that a volume can be asked to survive is still to come.
    boolean intact() {
        return !salvageAsked
                && !hasDiskMoved()
                && !cluster.api().rolledBack()
                && authority().members().stream().noneMatch(member -> wiped.contains(member.replica()));
    }

    private Stream<List<String>> possibleVoterSets() {
        return Stream.concat(
                Stream.of(authority().voters()),
                proposals.stream()
                        .filter(proposal ->
                                proposal.membershipVersion() == authority().membershipVersion())
                        .map(Proposal::voters));
    }

    private List<String> replicasOn(List<Machine> machines) {
        return authority().members().stream()
                .filter(member -> machines.contains(cluster.machine(member.node())))
                .map(Authority.Member::replica)
                .toList();
    }

    private Authority authority() {
        return cluster.api().authority();
    }
}
