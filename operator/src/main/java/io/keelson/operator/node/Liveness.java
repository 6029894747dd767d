package io.keelson.operator.node;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.crds.Condition;
import io.keelson.crds.StorageNode;
import io.keelson.kube.Api;
import io.keelson.kube.Heartbeats;
import io.keelson.kube.Informer;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// Marks a StorageNode as not ready when its Lease is no longer renewed; the agent itself marks it as ready again.
/// This feeds placement and replacement. Failover does not wait for it.
public final class Liveness extends ClusterController {
    private final Informer<StorageNode> storageNodes;
    private final Runnable apiServerAnswered;
    private final HeartbeatMonitor heartbeats = new HeartbeatMonitor();

    public Liveness(ApiClient api, Informer<StorageNode> storageNodes, Runnable apiServerAnswered, Clock clock) {
        super("check which nodes are alive", api, clock);
        this.apiServerAnswered = apiServerAnswered;
        this.storageNodes = storageNodes;
    }

    /// It polls, since only a read that is answered shows that a Lease stands still.
    @Override
    protected void round() {
        // A node that is not ready is not watched, so one that comes back has a whole timeout for its first beat.
        List<StorageNode> nodes =
                storageNodes.list().stream().filter(StorageNode::isReady).toList();
        Map<String, String> beats = Heartbeats.read(api.client());
        Instant now = clock.monotonic();
        var byNode = new HashMap<String, String>();
        nodes.forEach(node -> byNode.put(nameOf(node), beats.getOrDefault(nameOf(node), "")));
        Map<String, Instant> silent = heartbeats.observe(byNode, now);
        for (StorageNode node : nodes) {
            Instant since = silent.get(nameOf(node));
            if (since != null) {
                String message = "The agent has stopped renewing its Lease.";
                var gone = Condition.of(Condition.READY, false, "Silent", message, clock.toWall(since));
                Api.unlessRaceLost(() -> api.patchStatus(node, Map.of("conditions", List.of(gone))));
            }
        }
        beats.keySet().stream()
                .filter(node -> storageNodes.get(node).isEmpty())
                .forEach(node -> Heartbeats.forget(api.client(), node));
        apiServerAnswered.run();
        repeatAfter(POLL_INTERVAL);
    }

    /// Finds the nodes whose heartbeat has stood still for a whole timeout of unbroken watching. Time in which the
    /// operator could not look does not count, since the agents may have been just as unable to reach the API
    /// server.
    static final class HeartbeatMonitor {
        static final Duration TIMEOUT = StorageNode.HEARTBEAT.multipliedBy(5);

        private static final Duration LONGEST_GAP = StorageNode.HEARTBEAT.multipliedBy(2);

        private final Map<String, Beat> beats = new HashMap<>();
        private Instant lastLook = Instant.MIN;

        private record Beat(String value, Instant firstSeen) {}

        /// @param values of every node, a value that changes with each beat
        /// @return the silent nodes, each with the time of its last sign of life
        Map<String, Instant> observe(Map<String, String> values, Instant now) {
            if (now.isAfter(lastLook.plus(LONGEST_GAP))) {
                beats.clear();
            }
            lastLook = now;
            beats.keySet().retainAll(values.keySet());
            var silent = new HashMap<String, Instant>();
            values.forEach((node, value) -> {
                var fresh = new Beat(value, now);
                Beat beat = beats.merge(node, fresh, (known, _) -> known.value().equals(value) ? known : fresh);
                if (!now.isBefore(beat.firstSeen().plus(TIMEOUT))) {
                    silent.put(node, beat.firstSeen());
                }
            });
            return silent;
        }
    }
}
