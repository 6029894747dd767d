package io.keelson.authority;

import io.keelson.authority.Plan.Phase;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Every decision that the operator makes about a volume.
public final class VolumePlanner {
    private VolumePlanner() {}

    /// Decides one pass. Plan again whenever a part of the observation changes, the authority included, and when
    /// `lookAgainIn` has passed.
    public static Plan plan(Observation observation) {
        observation.sightings().observe(storedTimes(observation, null));
        Plan plan = planObserved(observation);
        // A wait that this pass begins runs from now, and not from when the watch shows the write.
        observation.sightings().observe(storedTimes(observation, plan.authority()));
        return plan;
    }

    private static Plan planObserved(Observation observation) {
        Authority observed = observation.authority();
        if (observed == null) {
            return planNew(observation);
        }
        if (observed.format() > Authority.FORMAT) {
            return Outcome.halted(
                    observed,
                    Phase.UNAVAILABLE,
                    Reason.NEWER_FORMAT.because("The volume's record has format " + observed.format()
                            + ", and this operator knows only " + Authority.FORMAT
                            + ". Nothing was changed. Upgrade the operator."));
        }
        var pass = new Pass(observation, observed);
        return Reinstatement.plan(pass).orElseGet(() -> decide(pass));
    }

    /// The word of those nodes that have, or had, a role in the volume. Their stores may have no Replica resource.
    public static List<HeldVolumeReport> believed(Observation observation) {
        Authority observed = observation.authority();
        return observed == null ? List.of() : new RollCall(new Pass(observation, observed)).believed();
    }

    /// Every time from which a wait may be measured. The observed ones stay, since the plan may fail to be written.
    private static List<Long> storedTimes(Observation observation, @Nullable Authority planned) {
        var times = new ArrayList<Long>();
        observation.nodes().stream()
                .flatMap(node -> Stream.ofNullable(node.goneSince()))
                .forEach(since -> times.add(since.toEpochMilli()));
        for (Authority authority : Stream.concat(Stream.ofNullable(observation.authority()), Stream.ofNullable(planned))
                .toList()) {
            Memory memory = authority.memory();
            times.add(memory.election().startedMillis());
            times.add(memory.failovers().lastMillis());
            times.add(memory.handovers().lastMillis());
            times.addAll(memory.troubleSinceMillis().values());
            authority.lineage().in(Lineage.State.FLUSHING).forEach(entry -> times.add(entry.timeMillis()));
        }
        return times;
    }

    private static Plan planNew(Observation observation) {
        VolumeRequest request = observation.request();
        VolumeRequest.Recovery recovery = request.recovery();
        if (recovery != null) {
            return Recovering.begin(observation, recovery);
        }
        if (!observation.replicas().isEmpty()) {
            return Outcome.halted(null, Phase.UNAVAILABLE, Salvaging.authorityLost(observation.replicas()));
        }
        if (request.deleting()) {
            return Outcome.neverCreated();
        }
        return Specs.problem(request)
                .or(() -> Restoring.problem(request))
                .map(problem -> Outcome.halted(null, Phase.PENDING, problem))
                .orElseGet(() -> decide(new Pass(observation, Draft.blank(observation))));
    }

    private static Plan decide(Pass pass) {
        Recovering.follow(pass);
        MovedDisks.follow(pass);
        Restoring.follow(pass);
        Attachments.follow(pass);
        Snapshotting.decide(pass);
        if (pass.request.deleting() && pass.draft.attachment == null && !Snapshotting.keepDeletedVolume(pass)) {
            return Outcome.released(pass);
        }
        Specs.grant(pass);
        Versions.advance(pass);
        Staffing.recordStores(pass);
        Salvaging.decide(pass);
        // Before ratifying: a set that a failed primary proposed may be one that cannot elect without it.
        Failover.check(pass);
        Ratification.decide(pass);
        Staffing.shrink(pass);
        Replacement.decide(pass);
        Staffing.grow(pass);
        Retirements.retireLeavingLearners(pass);
        Evacuation.decide(pass);
        Staffing.beginFirstEpoch(pass);
        Handover.check(pass);
        FullDisks.explain(pass);
        Elections.namePrimary(pass);
        Retirements.prune(pass);
        return Outcome.of(pass);
    }
}
