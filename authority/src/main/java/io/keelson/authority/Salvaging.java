package io.keelson.authority;

import io.keelson.authority.Authority.Attachment;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Plan.ConditionType;
import io.keelson.authority.VolumeRequest.Salvage;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// The cases in which only a person can go on: no quorum is left, or the authority is lost (A9).
final class Salvaging {
    private static final String NEEDS =
            "A salvage needs a volume that cannot serve, its present epoch, and a live replica with a complete store.";
    private static final String HALF_FILLED =
            "That replica has only a part of the volume's source, and nothing that was"
                    + " written since. Salvage from another, or delete the volume and restore it again.";

    private Salvaging() {}

    static Notice authorityLost(List<ReplicaReport> reports) {
        return Reason.AUTHORITY_BEHIND.because("The volume has no status, yet it has stores: " + names(reports.stream())
                + ". Nothing is created or deleted. Run kubectl keelson recover.");
    }

    private static String names(Stream<ReplicaReport> reports) {
        return reports.map(ReplicaReport::replica).sorted().collect(Collectors.joining(", "));
    }

    /// Salvages without a fence quorum of any kind, after a rollback. Returns whether the replica was fit for that.
    static boolean salvageIfComplete(Pass pass, Salvage order) {
        Optional<Member> survivor = survivor(pass, order).filter(member -> !isHalfFilled(pass, member));
        survivor.ifPresent(member -> salvage(pass, member));
        return survivor.isPresent();
    }

    /// A refused order is remembered. Otherwise it would lie in wait, and discard replicas at the next brief outage.
    static void decide(Pass pass) {
        Draft draft = pass.draft;
        Salvage order = pass.request.salvage();
        if (!Objects.equals(order, draft.refusedSalvage)) {
            draft.refusedSalvage = null;
        }
        if (order == null || (draft.refusedSalvage == null && order.epoch() < draft.epoch && !isDue(pass, order))) {
            return;
        }
        Optional<Member> survivor = survivor(pass, order);
        boolean halfFilled = survivor.filter(member -> isFenced(pass, member) && isHalfFilled(pass, member))
                .isPresent();
        if (draft.refusedSalvage == null) {
            if (isDue(pass, order) && survivor.isPresent() && !halfFilled && stuck(pass)) {
                salvageOnceSafe(pass, survivor.get());
                return;
            }
            draft.refusedSalvage = order;
        }
        pass.obstruct(
                ConditionType.ACCEPTED,
                Reason.SALVAGE_REFUSED.because("The salvage from " + order.replica() + " at epoch " + order.epoch()
                        + " was refused, and nothing was changed. " + (halfFilled ? HALF_FILLED : NEEDS)
                        + " Remove the request before making it again."));
    }

    /// An order holds at its own epoch, and in the one that was begun to fence its replica. For a voter, the shunned
    /// primary tells that epoch from a handover's.
    private static boolean isDue(Pass pass, Salvage order) {
        Draft draft = pass.draft;
        return order.epoch() == draft.epoch
                || (order.epoch() + 1 == draft.epoch
                        && draft.primary == null
                        && order.replica().equals(draft.election.target())
                        && (!draft.voters.contains(order.replica())
                                || (pass.filledAt != null
                                        && !draft.election.shunned().isEmpty())));
    }

    /// A primary may start to rebuild a learner at any moment, and would leave nothing to go on from. So a learner's
    /// word that it is complete counts only from an epoch that has no primary. A voter that seems half filled is
    /// fenced too, since its position is from the start of the epoch.
    private static void salvageOnceSafe(Pass pass, Member survivor) {
        Draft draft = pass.draft;
        boolean voter = draft.isVoter(survivor);
        if (isFenced(pass, survivor) || (voter && !isHalfFilled(pass, survivor))) {
            salvage(pass, survivor);
        } else if (draft.primary != null) {
            Notice cause = Reason.NEW_EPOCH.because("a salvage from " + Words.replica(survivor) + " was ordered");
            Elections.begin(pass, cause, survivor.replica(), voter ? List.of(draft.primary.replica()) : List.of());
        }
    }

    private static boolean isFenced(Pass pass, Member survivor) {
        return pass.draft.primary == null
                && pass.readyReport(survivor).orElseThrow().promisedEpoch() == pass.draft.epoch;
    }

    /// A salvage takes a volume back to an earlier state, but a part of its source is no state that it ever had.
    private static boolean isHalfFilled(Pass pass, Member survivor) {
        return pass.readyReport(survivor)
                .map(ReplicaReport::position)
                .filter(position -> Restoring.isHalfFilled(pass, position))
                .isPresent();
    }

    private static Optional<Member> survivor(Pass pass, Salvage order) {
        return pass.draft.member(order.replica()).filter(member -> isComplete(pass, member));
    }

    private static boolean isComplete(Pass pass, Member member) {
        return pass.alive(member.node())
                && pass.readyReport(member).map(ReplicaReport::position).isPresent();
    }

    /// Whether an order would be taken, and no voter on a running node may yet make it needless.
    static boolean isAdvisable(Pass pass) {
        return stuck(pass)
                && pass.draft.members.stream()
                        .anyMatch(member -> isComplete(pass, member) && !isHalfFilled(pass, member))
                && pass.draft.votingMembers().stream()
                        .filter(voter -> pass.alive(voter.node()))
                        .map(pass::storeState)
                        .noneMatch(state -> state == StoreState.OPENING || state == StoreState.BLOCKED);
    }

    private static boolean stuck(Pass pass) {
        return pass.primary()
                .map(primary -> new Complaints(pass, primary).stalled())
                .orElseGet(() ->
                        pass.draft.epoch > 0 && new Ballot(pass).eligible().isEmpty());
    }

    private static void salvage(Pass pass, Member survivor) {
        Draft draft = pass.draft;
        for (Member member : List.copyOf(draft.members)) {
            if (!member.equals(survivor)) {
                Retirements.retire(pass, member, "Salvage");
            }
        }
        draft.members.set(
                0, new Member(survivor.replica(), survivor.node(), survivor.disk(), survivor.storeId(), false, null));
        draft.minReplicas = 1;
        Ratification.install(draft, List.of(survivor.replica()));
        // The data may have gone back in time, which a mounted filesystem must not be left to find out.
        Attachment attachment = draft.attachment;
        draft.attachment = attachment == null ? null : Attachments.create(pass, attachment.node());
        Elections.begin(
                pass,
                Reason.SALVAGED.because("the volume was salvaged from " + Words.replica(survivor)
                        + ". Writes that it lacks are lost, new ones have one copy until other replicas are rebuilt,"
                        + " and clients must connect again"));
    }
}
