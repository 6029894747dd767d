package io.keelson.authority;

import io.keelson.authority.Authority.Spec;
import io.keelson.authority.Memory.Election;
import io.keelson.authority.Plan.ConditionType;
import io.keelson.authority.Plan.Phase;
import io.keelson.authority.VolumeRequest.Recovery;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/// Brings back a volume that the API server has lost altogether (A9).
///
/// That is a rollback to before the volume began. So the Volume gets a placeholder: an authority with the lost ID and
/// nothing else, which no store takes. It calls the roll, and [Reinstatement] does the rest.
final class Recovering {
    /// How long a majority waits for the other voters, whose nodes may not have joined the cluster yet.
    static final Duration JOIN_WAIT = Duration.ofSeconds(30);

    /// No event on the volume announces a node that holds it, or the end of another Volume with its ID.
    private static final Duration LOOK_AGAIN = Duration.ofSeconds(1);

    private Recovering() {}

    /// The plan for a Volume that has no authority yet. It never starts an empty volume.
    static Plan begin(Observation observation, Recovery order) {
        if (observation.request().deleting()) {
            return Outcome.neverCreated();
        }
        Optional<SurvivingStores> found = SurvivingStores.survey(
                        observation.nodeReports().testimonies())
                .stream()
                .filter(remains -> remains.latest().volumeId().equals(order.volumeId()))
                .findFirst();
        Optional<Notice> rival = rival(observation, order);
        if (rival.isPresent() || found.isEmpty()) {
            Notice why = rival.orElseGet(() -> Reason.STORES_NOT_FOUND.because("No node has reported a store of volume "
                    + order.volumeId() + ". Nothing is created. Start the agents on its disks, or compare the ID with"
                    + " kubectl keelson recover --dry-run."));
            return Outcome.halted(null, Phase.PENDING, why, LOOK_AGAIN);
        }
        return Outcome.halted(
                placeholder(observation, found.get().latest()),
                Phase.UNAVAILABLE,
                Reason.AUTHORITY_BEHIND.because("The volume is being recovered. Every node is asked for its stores."),
                LOOK_AGAIN);
    }

    private static Authority placeholder(Observation observation, Authority found) {
        var blank = new Authority(
                Authority.FORMAT_WITHOUT_LINEAGE,
                found.clusterId(),
                found.volumeId(),
                observation.volumeName(),
                0,
                new Spec(0, 0, 0, null, null),
                0,
                null,
                List.of(),
                List.of(),
                0,
                0,
                null,
                List.of(),
                Authority.OLDEST_PROTOCOL_VERSION,
                Memory.EMPTY,
                Lineage.NONE);
        var draft = new Draft(blank, observation.random().nextInt());
        draft.election = new Election(observation.now().toEpochMilli(), null, List.of());
        return draft.build();
    }

    /// Why a placeholder must stay, whatever the nodes say and whatever a person salvages.
    static Optional<Plan> refusal(Pass pass) {
        Recovery order = pass.request.recovery();
        Optional<Notice> why;
        if (order == null || !order.volumeId().equals(pass.observed.volumeId())) {
            why = Optional.of(Reason.RECOVERY_REFUSED.because("spec.recover no longer names volume "
                    + pass.observed.volumeId() + ", which was being recovered. Set it back, or delete this Volume;"
                    + " that keeps the stores."));
        } else if (order.holders().isEmpty()) {
            // A watch that has yet to show this placeholder may hide an earlier one too.
            why = Optional.of(Reason.AUTHORITY_BEHIND.because("The volume is being recovered."));
        } else {
            why = rival(pass.observation, order);
        }
        return why.map(notice -> Outcome.halted(pass.observed, Phase.UNAVAILABLE, notice, LOOK_AGAIN));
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

    /// Why the stores that have answered cannot replace the placeholder yet. A node that has not joined is invisible,
    /// so only the found authority can say who is missing.
    static Optional<String> shortfall(Pass pass, RollCall roll) {
        List<Authority> branches = roll.branches();
        if (branches.isEmpty()) {
            return Optional.of("No node holds a store of it any more. Start the agents on its disks.");
        }
        var remains = new SurvivingStores(branches.getFirst(), roll.believed());
        Optional<String> obstacle = remains.obstacle();
        if (obstacle.isPresent()) {
            return Optional.of(obstacle.get() + " As a last resort, salvage the volume at epoch 0 from a live replica"
                    + " with a complete store, which may lose writes. Deleting this Volume keeps the stores.");
        }
        if (remains.missing().isEmpty() || pass.pauseOver(pass.draft.election.startedMillis(), JOIN_WAIT)) {
            return Optional.empty();
        }
        return Optional.of("It waits " + JOIN_WAIT.toSeconds() + " s for the stores of "
                + Words.replicas(remains.missing()) + ", and then goes on with the majority.");
    }

    /// For a volume that has its authority.
    static void follow(Pass pass) {
        Recovery order = pass.request.recovery();
        if (order != null && !order.volumeId().equals(pass.observed.volumeId())) {
            pass.obstruct(
                    ConditionType.ACCEPTED,
                    Reason.RECOVERY_REFUSED.because("This is volume " + pass.observed.volumeId() + ", and nothing is"
                            + " recovered over a volume. Recover " + order.volumeId() + " under another name, and"
                            + " remove spec.recover here."));
        }
        Relocation.follow(pass);
    }
}
