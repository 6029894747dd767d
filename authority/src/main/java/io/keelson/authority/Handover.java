package io.keelson.authority;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Plan.ConditionType;
import io.keelson.authority.ReplicaReport.Leadership;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/// Moves the primary of a working volume: off a leaving or full replica or a cordoned node, to a promoted replica, or
/// to the attached node.
final class Handover {
    private Handover() {}

    static void check(Pass pass) {
        explainPromotion(pass);
        Leadership leadership = pass.leadership().orElse(null);
        if (leadership == null || leadership.proposal() != null) {
            return;
        }
        Member primary = pass.primary().orElseThrow();
        var complaints = new Complaints(pass, primary);
        Stream<Member> fit = pass.draft.votingMembers().stream()
                .filter(voter -> !voter.equals(primary) && pass.inSync(voter))
                .filter(voter -> pass.alive(voter.node()) && !complaints.complains(voter))
                .filter(voter -> new Reach(pass).mayTakeOver(voter, primary));
        if (readyToLeave(pass, primary)) {
            fit.max(Elections.byPreference(pass)).ifPresent(target -> begin(pass, target, "the primary is leaving"));
        } else if (FullDisks.isFull(pass, primary) && FullDisks.enoughHaveRoom(pass)) {
            fit.filter(voter -> !FullDisks.isFull(pass, voter))
                    .max(Elections.byPreference(pass))
                    .ifPresent(target -> begin(pass, target, "the primary's disk is full"));
        } else if (leadership.serving() && !complaints.outOfReach()) {
            improve(
                    pass,
                    primary,
                    fit.filter(voter -> !voter.leaving() && !FullDisks.isFull(pass, voter) && !pass.departing(voter)));
        }
    }

    private static void improve(Pass pass, Member primary, Stream<Member> fit) {
        if (pass.departing(primary)) {
            fit.max(Elections.byPreference(pass))
                    .ifPresent(target -> begin(pass, target, "the primary's node is cordoned"));
            return;
        }
        boolean promotion =
                pass.draft.staying().stream().anyMatch(member -> pass.promoted(member) && !pass.departing(member));
        fit.filter(voter -> promotion ? pass.promoted(voter) : pass.draft.isAttachedTo(voter.node()))
                .findFirst()
                .ifPresent(target -> begin(pass, target, promotion ? "it was promoted" : "it is on the attached node"));
    }

    /// A leaving primary stays until the next one can propose it out at once.
    private static boolean readyToLeave(Pass pass, Member primary) {
        return primary.leaving()
                && pass.draft
                        .build()
                        .successor(primary.replica())
                        .flatMap(pass.draft::member)
                        .map(pass::inSync)
                        .orElse(true);
    }

    /// The target can lose the election by being a record behind, and each try pauses I/O: so tries grow rarer.
    private static void begin(Pass pass, Member target, String why) {
        Draft draft = pass.draft;
        Duration wait = pass.settings.handoverWait();
        if (!pass.pauseOver(draft.election.startedMillis(), wait)) {
            return;
        }
        pass.attempt(draft.handovers, wait, pass.settings.nodeTimeout()).ifPresent(backoff -> {
            draft.handovers = backoff;
            Elections.begin(
                    pass,
                    Reason.HANDOVER.because("a handover to " + Words.replica(target) + ", because " + why),
                    target.replica(),
                    List.of());
        });
    }

    private static void explainPromotion(Pass pass) {
        pass.draft.staying().stream()
                .filter(member -> pass.promoted(member) && pass.departing(member) && !pass.draft.isPrimary(member))
                .forEach(member -> pass.obstruct(
                        ConditionType.ACCEPTED,
                        Reason.PROMOTION_REFUSED.because("Cannot promote " + Words.replica(member)
                                + " while that node is cordoned. Uncordon it, or clear the request.")));
        String promoted = pass.request.promoted();
        if (promoted != null
                && pass.draft.lapsedPromotion == null
                && pass.draft.staying().stream().noneMatch(pass::promoted)) {
            pass.obstruct(
                    ConditionType.ACCEPTED,
                    Reason.PROMOTION_REFUSED.because(
                            "Cannot promote " + promoted
                                    + ": it is not a replica of this volume, or is leaving. Name another, or clear the request."));
        }
    }
}
