package io.keelson.engine.simulation.cluster;

import io.keelson.authority.AttachmentReport;
import io.keelson.authority.Authority;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.PlacementRules;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.plan.NodeFacts;
import io.keelson.authority.plan.NodeReports;
import io.keelson.authority.plan.Observation;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.PlannerSettings;
import io.keelson.authority.plan.Sightings;
import io.keelson.authority.plan.VolumeRequest;
import io.keelson.authority.planner.VolumePlanner;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/// The objects in the API server, or an operator's cache of them.
final class Resources {
    /// The Volume. Its version moves with the spec as well as with the status.
    record Volume(
            long version, VolumeRequest spec, @Nullable Authority authority) {}

    record Replica(String node, ReplicaReport report) {}

    Volume volume;
    boolean surveyed;
    private Instant watchingSince = Instant.EPOCH;
    private long firstWatchedEpoch;
    final Map<String, HeldVolumeReport> heldVolumes = new TreeMap<>();
    final Map<String, List<String>> unreachablePeers = new TreeMap<>();
    final Map<String, VolumeRequest.ReplicaRequest> requests = new TreeMap<>();
    final Map<String, Replica> replicas = new TreeMap<>();
    final Map<String, AttachmentReport> attachments = new TreeMap<>();
    final Map<String, NodeFacts> nodes = new TreeMap<>();

    Resources(Volume volume) {
        this.volume = volume;
    }

    Resources copy() {
        var copy = new Resources(volume);
        copy.requests.putAll(requests);
        copy.replicas.putAll(replicas);
        copy.attachments.putAll(attachments);
        copy.nodes.putAll(nodes);
        copy.heldVolumes.putAll(heldVolumes);
        copy.unreachablePeers.putAll(unreachablePeers);
        return copy;
    }

    Resources withAnswersOf(Resources live) {
        Resources view = copy();
        view.watchingSince = watchingSince;
        view.firstWatchedEpoch = firstWatchedEpoch;
        replace(view.heldVolumes, live.heldVolumes);
        return view;
    }

    void watchAnew(long nowNanos) {
        watchingSince = instant(nowNanos);
        firstWatchedEpoch = -1;
    }

    Plan plan(long nowNanos, Sightings<Long> sightings, RandomGenerator random, PlannerSettings settings) {
        if (firstWatchedEpoch < 0) {
            firstWatchedEpoch =
                    volume.authority() == null ? 0 : volume.authority().epoch();
        }
        VolumeRequest spec = volume.spec();
        var request = new VolumeRequest(
                spec.sizeBytes(),
                spec.replicas(),
                spec.minReplicas(),
                PlacementRules.ANYWHERE,
                null,
                spec.attachTo(),
                spec.promoted(),
                spec.salvage(),
                requests,
                false,
                spec.lineage(),
                null,
                null);
        return VolumePlanner.plan(new Observation(
                "cluster",
                "demo",
                volume.authority(),
                request,
                replicas.values().stream()
                        .filter(replica -> !hasMoved(replica))
                        .map(Replica::report)
                        .toList(),
                List.copyOf(attachments.values()),
                List.copyOf(nodes.values()),
                new NodeReports(List.copyOf(heldVolumes.values()), unreachablePeers, watchingSince, firstWatchedEpoch),
                instant(nowNanos),
                sightings,
                random,
                settings));
    }

    private boolean hasMoved(Replica replica) {
        return volume.authority() != null
                && volume.authority()
                        .member(replica.report.replica())
                        .filter(member -> !member.node().equals(replica.node))
                        .isPresent();
    }

    static boolean underSurvey(Plan plan) {
        return plan.condition(Plan.ConditionType.READY).notice().reason() == Reason.AUTHORITY_BEHIND;
    }

    static <V> void replace(Map<String, V> map, Map<String, V> content) {
        map.clear();
        map.putAll(content);
    }

    static Instant instant(long nanos) {
        return Instant.ofEpochSecond(1_000_000, nanos);
    }
}
