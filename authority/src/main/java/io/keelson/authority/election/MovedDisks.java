package io.keelson.authority.election;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.StoreState;
import io.keelson.authority.plan.NodeFacts;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.Step;
import io.keelson.authority.step.VolumeState;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/// Lets a replica follow its disk to a node of another name, unless what lies there is an old copy (A10).
public final class MovedDisks {
    private MovedDisks() {}

    /// A member that has moved is trusted again once it is in sync.
    public static Decision trustSynced(VolumeState volume) {
        return new Decision.SetMoved(volume.memory().moved().stream()
                .filter(replica -> volume.member(replica).stream().anyMatch(member -> !volume.inSync(member)))
                .toList());
    }

    public static Decision follow(VolumeState volume) {
        return Step.forEach(volume, volume.members(), MovedDisks::follow);
    }

    private static Decision follow(VolumeState volume, Member member) {
        List<String> nodes = nodesWithCurrentStray(volume, member);
        if (!nodes.isEmpty() && isInUse(volume, member)) {
            return outdateCopies(volume, member, nodes);
        }
        boolean mayMove = nodes.size() == 1 && agentsKnowMoves(volume) && hasLeft(volume, member);
        if (!mayMove || !wouldStillServe(volume, member)) {
            return Decision.none();
        }
        String node = nodes.getFirst();
        List<Member> occupants = occupants(volume, member, node);
        if (!occupants.stream().allMatch(other -> volume.isVoter(member) && !volume.isVoter(other))) {
            return Decision.none();
        }
        // A learner needs a primary, and the election may need this voter. So the learner gives way.
        Decision dismissed = Decision.all(occupants.stream()
                .filter(learner -> !learner.leaving())
                .map(learner -> new Decision.UpdateMember(learner.leavingFor(null))));
        Stream<String> moved = Stream.concat(volume.memory().moved().stream(), Stream.of(member.replica()));
        return dismissed.and(new Decision.SetMoved(moved.distinct().toList())).and(move(volume, member, node));
    }

    /// Whether a store that its node has lost may yet answer from another.
    static boolean isElsewhere(VolumeState volume, Member member) {
        return !nodesWithCurrentStray(volume, member).isEmpty();
    }

    /// The running nodes that have the member's store on its disk, with every promise that it is known to have made.
    private static List<String> nodesWithCurrentStray(VolumeState volume, Member member) {
        if (volume.epoch() == 0 || member.storeId() == null) {
            return List.of();
        }
        return volume.observation().nodeReports().heldVolumes().stream()
                .filter(said -> said.volumeId().equals(volume.volumeId()) && said.authority() == null)
                .filter(said -> Optional.ofNullable(said.strays().get(member.replica()))
                        .filter(promised -> promised >= knownPromise(volume, member))
                        .isPresent())
                .map(HeldVolumeReport::node)
                .filter(node -> !node.equals(member.node()) && volume.alive(node))
                .filter(node -> volume.disk(member.on(node)).isPresent())
                .sorted()
                .toList();
    }

    /// A store that is closed reports no promise, and is then taken to have promised the last epoch that was led.
    private static long knownPromise(VolumeState volume, Member member) {
        Authority observed = volume.observed();
        Authority.Primary primary = observed.primary();
        long reported = volume.report(member).map(ReplicaReport::promisedEpoch).orElse(0L);
        boolean neededToLead = observed.voters().equals(List.of(member.replica()))
                || (primary != null && primary.replica().equals(member.replica()));
        return reported == 0 || neededToLead ? Math.max(reported, observed.ledEpoch()) : reported;
    }

    private static boolean isInUse(VolumeState volume, Member member) {
        return volume.primaryReaches(member)
                && !FailureDetector.of(volume).orElseThrow().outOfReach();
    }

    /// An older agent could not read the authority, and lets a stray promise.
    private static boolean agentsKnowMoves(VolumeState volume) {
        return volume.nodes().stream()
                .filter(NodeFacts::alive)
                .allMatch(node -> node.authorityFormat() >= Authority.FORMAT_WITH_MOVES);
    }

    private static boolean hasLeft(VolumeState volume, Member member) {
        StoreState state = volume.storeState(member);
        boolean diskIsThere = volume.disk(member).stream().anyMatch(disk -> disk.capacityBytes() > 0);
        return !volume.alive(member.node()) || state == StoreState.LOST || (state == StoreState.FAILED && !diskIsThere);
    }

    /// Each replica needs a node of its own. One whose store is lost there may have moved too.
    private static List<Member> occupants(VolumeState volume, Member member, String node) {
        return volume.authority()
                .membersOn(node)
                .filter(other -> !volume.lost(other)
                        && !member.replica().equals(other.replacement())
                        && !other.replica().equals(member.replacement()))
                .toList();
    }

    /// A volume that serves is not sent into an election that could not end.
    private static boolean wouldStillServe(VolumeState volume, Member member) {
        return volume.leadership().isEmpty()
                || FailureDetector.of(volume).orElseThrow().stalled()
                || canElect(volume, List.of(member));
    }

    private static boolean canElect(VolumeState volume, List<Member> without) {
        List<Member> answering = volume.votersWhere(voter -> !without.contains(voter)
                && !volume.memory().moved().contains(voter.replica())
                && volume.alive(voter.node())
                && volume.inSync(voter));
        return answering.size() >= volume.authority().fenceQuorum();
    }

    /// The member goes on taking writes that the copies lack. Its next promise tells it from them for good.
    private static Decision outdateCopies(VolumeState volume, Member member, List<String> nodes) {
        boolean promised = volume.alive(member.node()) && knownPromise(volume, member) >= volume.epoch();
        if (!promised || !canElect(volume, List.of())) {
            return Decision.none();
        }
        Notice cause = Reason.NEW_EPOCH.because("the disk of " + member.describe() + " has a copy on "
                + String.join(", ", nodes) + ", which must never take its place");
        return volume.afterBackoff(
                volume.memory().handovers(),
                Elections.FIRST_BACKOFF,
                Elections.LONGEST_BACKOFF,
                backoff -> new Decision.CountHandover(backoff).and(Elections.begin(volume, cause)));
    }

    public static Decision move(VolumeState volume, Member member, String node) {
        Notice cause = Reason.NEW_EPOCH.because("the store of " + member.describe() + " is now on " + node);
        return new Decision.MoveMember(member.on(node)).and(Elections.begin(volume, cause));
    }
}
