package io.keelson.authority.planner;

import io.keelson.authority.Authority;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.Lineage;
import io.keelson.authority.Memory;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.disaster.RollbackRecovery;
import io.keelson.authority.disaster.SalvageOrders;
import io.keelson.authority.disaster.StoreSurvey;
import io.keelson.authority.disaster.VolumeRecovery;
import io.keelson.authority.election.Attachments;
import io.keelson.authority.election.Elections;
import io.keelson.authority.election.Failover;
import io.keelson.authority.election.Handover;
import io.keelson.authority.election.MovedDisks;
import io.keelson.authority.election.ProtocolVersions;
import io.keelson.authority.membership.Bootstrap;
import io.keelson.authority.membership.Evacuation;
import io.keelson.authority.membership.Ratification;
import io.keelson.authority.membership.Replacement;
import io.keelson.authority.membership.Retirements;
import io.keelson.authority.membership.Scaling;
import io.keelson.authority.membership.Specs;
import io.keelson.authority.plan.LineageRequest;
import io.keelson.authority.plan.Observation;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Plan.Phase;
import io.keelson.authority.plan.VolumeRequest;
import io.keelson.authority.snapshot.SnapshotLifecycle;
import io.keelson.authority.snapshot.SourceFill;
import io.keelson.authority.status.Health;
import io.keelson.authority.status.Plans;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.Step;
import io.keelson.authority.step.VolumeState;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Every decision that the operator makes about a volume, as a list of steps.
///
/// A step sees what the steps before it have decided, and the first obstacle to a condition is the one shown. The
/// comments here give each reason for the order. One holds throughout: a step that begins an epoch leaves no primary,
/// so the steps after it that need a primary's word wait for a later pass.
public final class VolumePlanner {
    /// These run for a deleted volume too, since they decide whether it may go.
    private static final Step USES = Step.inOrder(
            VolumeRecovery::refuseOtherId,
            // Where each store is comes first, since every report counts only from the member's own node. A person's
            // order to recover goes before the caution of A10.
            VolumeRecovery::relocate,
            MovedDisks::trustSynced,
            MovedDisks::follow,
            // A volume is attached, and has snapshots, only once it is filled.
            SourceFill::follow,
            // A change of the attachment makes a promotion lapse anew. A report counts only for the attachment that
            // is left in place.
            Attachments::forgetLapsedPromotion,
            Attachments::follow,
            Attachments::recordIncarnation,
            // The primary's word frees room and shows which numbers are used. A grant needs an entry, and keeps it
            // from being dropped. A dropped entry needs no flush, and nor does a volume that was just detached.
            SnapshotLifecycle::followPrimary,
            SnapshotLifecycle::admitNamed,
            SnapshotLifecycle::admitHidden,
            SnapshotLifecycle::grant,
            SnapshotLifecycle::drop,
            SnapshotLifecycle::endFlushes);

    /// These run for a volume that stays.
    private static final Step UPKEEP = Step.inOrder(
            SnapshotLifecycle::keepDeletedVolume,
            // After the snapshots, since the size stays while one is wanted (S7). The spec and the version say which
            // nodes and how many, so both come before any placement.
            Specs::grant,
            ProtocolVersions::advance,
            // A store counts for nothing until it is recorded (A6).
            Bootstrap::recordStores,
            // An order names an epoch, which a failover would end.
            SalvageOrders::decide,
            // Before ratifying: a set that a failed primary proposed may be one that cannot elect without it.
            Failover::decide,
            // The voters say who is surplus, who is the last good copy, and who may be retired.
            Ratification::decide,
            // A surplus replica needs no replacement. A replacement counts as a replica, so it precedes growth.
            Scaling::shrink,
            Replacement::trackTrouble,
            Replacement::decide,
            Scaling::grow,
            // In the write that takes them out of the voters (P2), but after the placements above, which would
            // otherwise take their nodes for vacant.
            Retirements::retireLeavingLearners,
            // Healing has had the first pick of the spare nodes.
            Evacuation::decide,
            // The first voters are chosen from the members that are left.
            Bootstrap::beginFirstEpoch,
            // The last cause of an epoch, since it can wait, and needs to know who is leaving.
            Handover::explainPromotion,
            Handover::decide,
            // A replica that has no place at all is the worse news.
            Health::explainFullDisks,
            // After all that may begin an epoch, so that only promises to the last one count (A2).
            Elections::namePrimary,
            // Once no step adds a retirement, or follows a line of replacements.
            Retirements::prune);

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
            Notice why = Reason.NEWER_FORMAT.because(
                    "The volume's record has format " + observed.format() + ", and this operator knows only "
                            + Authority.FORMAT + ". Nothing was changed. Upgrade the operator.");
            return Plans.halted(observed, Phase.UNAVAILABLE, why, null);
        }
        var volume = VolumeState.of(observation, observed);
        // No step may act on an authority that has gone back in time (A9).
        return RollbackRecovery.plan(volume).orElseGet(() -> decide(volume));
    }

    /// The word of those nodes that have, or had, a role in the volume. Their stores may have no Replica resource.
    public static List<HeldVolumeReport> trustedReports(Observation observation) {
        Authority observed = observation.authority();
        return observed == null ? List.of() : new StoreSurvey(VolumeState.of(observation, observed)).trusted();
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
            return VolumeRecovery.begin(observation, recovery);
        }
        if (!observation.replicas().isEmpty()) {
            String stores = observation.replicas().stream()
                    .map(ReplicaReport::replica)
                    .sorted()
                    .collect(Collectors.joining(", "));
            Notice why = Reason.AUTHORITY_BEHIND.because("The volume has no status, yet it has stores: " + stores
                    + ". Nothing is created or deleted. Run kubectl keelson recover.");
            return Plans.halted(null, Phase.UNAVAILABLE, why, null);
        }
        if (request.deleting()) {
            return Plans.neverCreated();
        }
        return Specs.problem(request)
                .or(() -> SourceFill.problem(request))
                .map(problem -> Plans.halted(null, Phase.PENDING, problem, null))
                .orElseGet(() -> decide(blank(observation)));
    }

    private static VolumeState blank(Observation observation) {
        VolumeRequest request = observation.request();
        // A recovered source keeps the ID of the cluster that it was made in, and refuses frames with another.
        LineageRequest.Source source = request.lineage().source();
        Authority holder = source == null ? null : source.holder();
        String clusterId = holder == null ? observation.clusterId() : holder.clusterId();
        return VolumeState.blank(
                observation, clusterId, observation.newId(), Specs.wanted(request), SourceFill.first(request));
    }

    private static Plan decide(VolumeState observed) {
        Decision uses = USES.decide(observed);
        VolumeState volume = observed.after(uses);
        boolean inUse =
                volume.attachedNode().isPresent() || !volume.lineage().kept().isEmpty();
        return volume.request().deleting() && !inUse
                ? Plans.released(volume.toWrite())
                : Plans.of(observed, uses.and(UPKEEP.decide(volume)));
    }
}
