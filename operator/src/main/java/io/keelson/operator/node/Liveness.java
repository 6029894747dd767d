package io.keelson.operator.node;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.crds.Condition;
import io.keelson.crds.StorageNode;
import io.keelson.kube.Api;
import io.keelson.kube.Heartbeats;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import io.keelson.operator.controller.Requeue;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// Marks a StorageNode as not ready when its Lease is no longer renewed; the agent itself marks it as ready again.
/// This feeds placement and replacement. Failover does not wait for it.
public final class Liveness extends ClusterController {
    private final KubernetesClient client;
    private final ClusterView view;
    private final Runnable apiServerAnswered;
    private final HeartbeatMonitor heartbeats = new HeartbeatMonitor();

    public Liveness(KubernetesClient client, ClusterView view, Runnable apiServerAnswered, Clock clock) {
        super("check which nodes are alive", clock);
        this.apiServerAnswered = apiServerAnswered;
        this.client = client;
        this.view = view;
    }

    /// It polls, since only a read that is answered shows that a Lease stands still.
    @Override
    protected Requeue round() {
        // A node that is not ready is not watched, so one that comes back has a whole timeout for its first beat.
        List<StorageNode> nodes = view.nodes().stream()
                .filter(node ->
                        node.statusOrEmpty().ready().filter(Condition::holds).isPresent())
                .toList();
        Map<String, String> beats = Heartbeats.read(client);
        Instant now = clock.monotonic();
        var byNode = new HashMap<String, String>();
        nodes.forEach(node -> byNode.put(
                node.getMetadata().getName(),
                beats.getOrDefault(node.getMetadata().getName(), "")));
        Map<String, Instant> silent = heartbeats.observe(byNode, now);
        for (StorageNode node : nodes) {
            Instant since = silent.get(node.getMetadata().getName());
            if (since != null) {
                var gone = Condition.of(
                        Condition.READY,
                        false,
                        "Silent",
                        "The agent has stopped renewing its Lease.",
                        clock.toWall(since));
                Api.unlessRaceLost(() -> Api.mergeStatusIfUnchanged(client, node, Map.of("conditions", List.of(gone))));
            }
        }
        beats.keySet().stream()
                .filter(node -> view.node(node).isEmpty())
                .forEach(node -> Heartbeats.forget(client, node));
        apiServerAnswered.run();
        return Requeue.pollWhile(true);
    }
}
