package io.keelson.authority.disaster;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Spec;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.Lineage;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.election.MovedDisks;
import io.keelson.authority.plan.Observation;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Plan.Phase;
import io.keelson.authority.plan.VolumeRequest.Recovery;
import io.keelson.authority.status.Plans;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.Step;
import io.keelson.authority.step.VolumeState;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/// Brings back a volume that the API server has lost altogether (A9).
///
/// That is a rollback to before the volume began. So the Volume gets a placeholder: an authority with the lost ID and
/// nothing else, which no store takes. Every node then reports its stores, and [RollbackRecovery] does the rest.
///
/// Its replicas are put on the nodes that have their stores now. Nodes may have new names, and disks new nodes. A
/// person has asked for that, so the caution of [MovedDisks] does not apply.
public final class VolumeRecovery {
    /// No event on the volume announces a node that holds it, or the end of another Volume with its ID.
    private static final Duration LOOK_AGAIN = Duration.ofSeconds(1);

    private VolumeRecovery() {}

    /// The plan for a Volume that has no authority yet. It never starts an empty volume.
    public static Plan begin(Observation observation, Recovery order) {
        if (observation.request().deleting()) {
            return Plans.neverCreated();
        }
        var held = observation.nodeReports().heldVolumes();
        Optional<SurvivingStores> found = SurvivingStores.survey(held).stream()
                .filter(stores -> stores.latest().volumeId().equals(order.volumeId()))
                .findFirst();
        Optional<Notice> rival = rival(observation, order);
        if (rival.isPresent() || found.isEmpty()) {
            Notice why = rival.orElseGet(() -> Reason.STORES_NOT_FOUND.because("No node has reported a store of volume "
                    + order.volumeId() + ". Nothing is created. Start the agents on its disks, or compare the ID with"
                    + " kubectl keelson recover --dry-run."));
            return Plans.halted(null, Phase.PENDING, why, LOOK_AGAIN);
        }
        Notice why =
                Reason.AUTHORITY_BEHIND.because("The volume is being recovered. Every node is asked for its stores.");
        return Plans.halted(placeholder(observation, found.get().latest()), Phase.UNAVAILABLE, why, LOOK_AGAIN);
    }

    private static Authority placeholder(Observation observation, Authority found) {
        var spec = new Spec(0, 0, 0, null, null);
        var blank = VolumeState.blank(observation, found.clusterId(), found.volumeId(), spec, Lineage.NONE);
        return blank.after(new Decision.AwaitStores(blank.nowMillis())).toWrite();
    }

    /// Why a placeholder must stay, whatever the nodes say and whatever a person salvages.
    static Optional<Plan> refusal(VolumeState volume) {
        Recovery order = volume.request().recovery();
        Optional<Notice> why;
        if (order == null || !isOrdered(volume)) {
            why = Optional.of(Reason.RECOVERY_REFUSED.because("spec.recover no longer names volume "
                    + volume.volumeId() + ", which was being recovered. Set it back, or delete this Volume;"
                    + " that keeps the stores."));
        } else if (order.holders().isEmpty()) {
            // A watch that has yet to show this placeholder may hide an earlier one too.
            why = Optional.of(Reason.AUTHORITY_BEHIND.because("The volume is being recovered."));
        } else {
            why = rival(volume.observation(), order);
        }
        return why.map(notice -> Plans.halted(volume.observed(), Phase.UNAVAILABLE, notice, LOOK_AGAIN));
    }

    /// Two authorities for one set of stores could each name a primary.
    private static Optional<Notice> rival(Observation observation, Recovery order) {
        return order.holders().stream()
                .filter(name -> !name.equals(observation.volumeName()))
                .sorted()
                .findFirst()
                .map(name -> Reason.RECOVERY_REFUSED.because("Volume " + name + " has the ID " + order.volumeId()
                        + " already. Nothing was changed. Delete this Volume; that keeps the stores."));
    }

    /// For a volume that has its authority.
    public static Decision refuseOtherId(VolumeState volume) {
        Recovery order = volume.request().recovery();
        if (order == null || isOrdered(volume)) {
            return Decision.none();
        }
        String why = "This is volume " + volume.volumeId() + ", and nothing is recovered over a volume. Recover "
                + order.volumeId() + " under another name, and remove spec.recover here.";
        return Decision.refuse(Reason.RECOVERY_REFUSED, why);
    }

    static boolean isOrdered(VolumeState volume) {
        Recovery order = volume.request().recovery();
        return order != null && order.volumeId().equals(volume.volumeId());
    }

    /// Restates a store's authority in the names of this cluster.
    static Authority translate(Authority observed, Authority held, List<HeldVolumeReport> reports) {
        return held.renamed(
                observed.volumeName(),
                member -> observed.member(member.replica())
                        .map(Member::node)
                        .or(() -> holder(member, reports))
                        .orElse(member.node()));
    }

    /// Takes in a store whose node joined after the others had gone on. Once a store has reported in this cluster,
    /// one that turns up elsewhere may be an old copy of it.
    public static Decision relocate(VolumeState volume) {
        return isOrdered(volume) && volume.epoch() > 0
                ? Step.forEach(volume, volume.members(), VolumeRecovery::relocate)
                : Decision.none();
    }

    private static Decision relocate(VolumeState volume, Member member) {
        boolean atHome =
                volume.report(member).isPresent() || volume.disk(member).isPresent();
        return holder(member, volume.observation().nodeReports().heldVolumes())
                .filter(node -> !atHome
                        && !node.equals(member.node())
                        && volume.disk(member.on(node)).isPresent())
                .map(node -> MovedDisks.move(volume, member, node))
                .orElseGet(Decision::none);
    }

    private static Optional<String> holder(Member member, List<HeldVolumeReport> reports) {
        List<String> nodes = SurvivingStores.nodesOf(member.replica(), reports);
        return nodes.size() == 1 ? Optional.of(nodes.getFirst()) : Optional.empty();
    }
}
