package io.keelson.authority.disaster;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Primary;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.SalvageOrder;
import io.keelson.authority.election.Attachments;
import io.keelson.authority.election.Elections;
import io.keelson.authority.membership.Retirements;
import io.keelson.authority.status.Health;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.VolumeState;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/// Goes on from one replica alone, when no quorum is left and a person orders it.
public final class SalvageOrders {
    private static final String NEEDS =
            "A salvage needs a volume that cannot serve, its present epoch, and a live replica with a complete store.";
    private static final String HALF_FILLED = "That replica has only a part of the volume's source, and nothing that"
            + " was written since. Salvage from another, or delete the volume and restore it again.";

    private SalvageOrders() {}

    /// Salvages without a fence quorum of any kind, after a rollback. Absent if the replica is not fit for that.
    static Optional<Decision> ifComplete(VolumeState volume, SalvageOrder order) {
        return survivor(volume, order)
                .filter(member -> !volume.isHalfFilled(member))
                .map(member -> salvage(volume, member));
    }

    /// A refused order is remembered. Otherwise it would lie in wait, and discard replicas at the next brief outage.
    public static Decision decide(VolumeState volume) {
        SalvageOrder order = volume.request().salvage();
        boolean refused = order != null && order.equals(volume.memory().refusedSalvage());
        Decision forget = new Decision.SetRefusedSalvage(null);
        if (order == null || (!refused && order.epoch() < volume.epoch() && !isDue(volume, order))) {
            return forget;
        }
        Optional<Member> survivor = survivor(volume, order);
        boolean halfFilled =
                survivor.stream().anyMatch(member -> isFenced(volume, member) && volume.isHalfFilled(member));
        if (!refused && isDue(volume, order) && survivor.isPresent() && !halfFilled && new Health(volume).stuck()) {
            return forget.and(salvageOnceSafe(volume, survivor.get()));
        }
        String why = "The salvage from " + order.replica() + " at epoch " + order.epoch()
                + " was refused, and nothing was changed. " + (halfFilled ? HALF_FILLED : NEEDS)
                + " Remove the request before making it again.";
        return new Decision.SetRefusedSalvage(order).and(Decision.refuse(Reason.SALVAGE_REFUSED, why));
    }

    /// An order holds at its own epoch, and in the one that was begun to fence its replica. For a voter, the shunned
    /// primary tells that epoch from a handover's.
    private static boolean isDue(VolumeState volume, SalvageOrder order) {
        return order.epoch() == volume.epoch()
                || (order.epoch() + 1 == volume.epoch()
                        && volume.authority().primary() == null
                        && order.replica().equals(volume.election().target())
                        && (!volume.voters().contains(order.replica())
                                || (volume.filledAt() != null
                                        && !volume.election().shunned().isEmpty())));
    }

    /// A primary may start to rebuild a learner at any moment, and would leave nothing to go on from. So a learner's
    /// word that it is complete counts only from an epoch that has no primary. A voter that seems half filled is
    /// fenced too, since its position is from the start of the epoch.
    private static Decision salvageOnceSafe(VolumeState volume, Member survivor) {
        boolean voter = volume.isVoter(survivor);
        if (isFenced(volume, survivor) || (voter && !volume.isHalfFilled(survivor))) {
            return salvage(volume, survivor);
        }
        Primary primary = volume.authority().primary();
        Notice cause = Reason.NEW_EPOCH.because("a salvage from " + survivor.describe() + " was ordered");
        return primary == null
                ? Decision.none()
                : Elections.begin(volume, cause, survivor.replica(), voter ? List.of(primary.replica()) : List.of());
    }

    private static boolean isFenced(VolumeState volume, Member survivor) {
        return volume.authority().primary() == null
                && volume.readyReport(survivor).orElseThrow().promisedEpoch() == volume.epoch();
    }

    private static Optional<Member> survivor(VolumeState volume, SalvageOrder order) {
        return volume.member(order.replica()).filter(volume::isComplete);
    }

    private static Decision salvage(VolumeState volume, Member survivor) {
        Stream<Member> others = volume.members().stream().filter(member -> !member.equals(survivor));
        Notice cause = Reason.SALVAGED.because("the volume was salvaged from " + survivor.describe()
                + ". Writes that it lacks are lost, new ones have one copy until other replicas are rebuilt,"
                + " and clients must connect again");
        return Decision.all(others.map(member -> Retirements.retire(volume, member, "Salvage")))
                .and(new Decision.UpdateMember(survivor.staying()))
                .and(new Decision.GrantSpec(volume.spec(), 1))
                .and(new Decision.InstallVoters(List.of(survivor.replica())))
                // The data may have gone back in time, which a mounted filesystem must not be left to find out.
                .and(Decision.all(volume.attachedNode().stream().map(node -> Attachments.create(volume, node))))
                .and(Elections.begin(volume, cause));
    }
}
