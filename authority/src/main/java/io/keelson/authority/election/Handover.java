package io.keelson.authority.election;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Notice;
import io.keelson.authority.PeerState;
import io.keelson.authority.Reason;
import io.keelson.authority.VoterChange;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.VolumeState;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Moves the primary of a working volume: off a leaving or full replica or a cordoned node, to a promoted replica, or
/// to the attached node.
public record Handover(VolumeState volume, Member primary) {
    public static Decision decide(VolumeState volume) {
        return volume.leadership()
                .filter(said -> said.proposal() == null)
                .flatMap(said -> new Handover(volume, volume.primary().orElseThrow()).decide(said.serving()))
                .orElseGet(Decision::none);
    }

    private Optional<Decision> decide(boolean serving) {
        var detector = new FailureDetector(volume, primary);
        List<Member> fit = volume.votingMembers().stream()
                .filter(voter -> !voter.equals(primary) && volume.inSync(voter))
                .filter(voter -> volume.alive(voter.node()) && !detector.complains(voter))
                .filter(voter -> new Reachability(volume).mayTakeOver(voter, primary))
                .toList();
        if (primary.leaving() && fit.stream().anyMatch(this::wouldProposePrimaryOut)) {
            return toBest(fit.stream().filter(this::wouldProposePrimaryOut), "the primary is leaving");
        }
        Stream<Member> withRoom = fit.stream().filter(voter -> !volume.isFull(voter));
        if (volume.isFull(primary) && volume.enoughHaveRoom()) {
            return toBest(withRoom, "the primary's disk is full");
        }
        return serving && !detector.outOfReach()
                ? improve(withRoom.filter(voter -> !voter.leaving() && !volume.departing(voter)))
                : Optional.empty();
    }

    private Optional<Decision> improve(Stream<Member> fit) {
        if (volume.departing(primary)) {
            return toBest(fit, "the primary's node is cordoned");
        }
        boolean promotion =
                volume.staying().stream().anyMatch(member -> volume.promoted(member) && !volume.departing(member));
        return fit.filter(voter -> promotion ? volume.promoted(voter) : isNearerToAttachment(voter))
                .findFirst()
                .map(target -> begin(target, promotion ? "it was promoted" : "it is on the attached node"));
    }

    private boolean isNearerToAttachment(Member voter) {
        return volume.isAttachedTo(voter.node()) && !volume.isAttachedTo(primary.node());
    }

    /// A leaving primary stays until the next one can propose it out at once. So such handovers end (A8).
    private boolean wouldProposePrimaryOut(Member next) {
        Map<String, PeerState> peers = volume.members().stream()
                .filter(member -> volume.inSync(member) && !new Reachability(volume).cut(next.node(), member.node()))
                .collect(Collectors.toMap(Member::replica, _ -> PeerState.IN_SYNC));
        return VoterChange.next(volume.authority(), next.replica(), peers, Set.of())
                .filter(voters -> !voters.contains(primary.replica()))
                .isPresent();
    }

    private Optional<Decision> toBest(Stream<Member> fit, String why) {
        return fit.max(Elections.byPreference(volume)).map(target -> begin(target, why));
    }

    /// The target can lose the election by being a record behind, and each try pauses I/O: so tries grow rarer.
    private Decision begin(Member target, String why) {
        Notice cause = Reason.HANDOVER.because("a handover to " + target.describe() + ", because " + why);
        Decision election = Elections.begin(volume, cause, target.replica(), List.of());
        return volume.sinceElection(Elections.HANDOVER_WAIT)
                .then(() -> volume.afterBackoff(
                        volume.memory().handovers(),
                        Elections.HANDOVER_WAIT,
                        volume.settings().nodeTimeout(),
                        backoff -> new Decision.CountHandover(backoff).and(election)));
    }

    public static Decision explainPromotion(VolumeState volume) {
        String promoted = volume.request().promoted();
        if (promoted == null || volume.memory().lapsedPromotion() != null) {
            return Decision.none();
        }
        Member member = volume.member(promoted).orElse(null);
        if (member == null || member.leaving()) {
            return cannotPromote(promoted + ": it is not a replica of this volume, or is leaving. Name another");
        }
        return volume.departing(member) && !volume.isPrimary(member)
                ? cannotPromote(member.describe() + " while that node is cordoned. Uncordon it")
                : Decision.none();
    }

    private static Decision cannotPromote(String why) {
        return Decision.refuse(Reason.PROMOTION_REFUSED, "Cannot promote " + why + ", or clear the request.");
    }
}
