package io.keelson.cli.doctor;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.keelson.cli.base.Calls;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Documents;
import io.keelson.cli.base.Liveness;
import io.keelson.crds.Checkup;
import io.keelson.crds.Definitions;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Metadata;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Supplier;

/// All that the checks go by. Kubernetes' own kinds are empty where the cluster has none, or may not be read.
///
/// @param liveness absent if the Leases may not be read
/// @param checkups by node, those that were made for this run
/// @param hosts the Nodes
/// @param pods Keelson's own
/// @param unread what the user may not read or do
record ClusterFacts(
        List<StorageNode> nodes,
        List<Volume> volumes,
        List<Replica> replicas,
        Optional<Liveness> liveness,
        Map<String, Checkup> checkups,
        List<JsonNode> hosts,
        List<JsonNode> csiNodes,
        List<JsonNode> pods,
        int schemaRevision,
        List<String> unread) {
    static final String OWN = "?labelSelector=app.kubernetes.io/name%3Dkeelson";

    /// An agent gives each peer 3 s.
    private static final Duration CHECKUP_TIMEOUT = Duration.ofSeconds(8);

    private static final Duration PAUSE = Duration.ofMillis(250);

    static ClusterFacts of(Cluster cluster) throws InterruptedException {
        List<StorageNode> ready = cluster.list(StorageNode.class).stream()
                .filter(StorageNode::isReady)
                .toList();
        var unread = new ConcurrentSkipListSet<String>();
        List<String> readyNames = ready.stream().map(Metadata::nameOf).toList();
        var liveness = attempt("list Leases", unread, () -> Liveness.take(cluster, readyNames));
        var asked = attempt("annotate StorageNodes", unread, () -> askForCheckups(cluster, ready));
        var hosts = attempt("list Nodes", unread, () -> cluster.items("/api/v1/nodes"));
        var csiNodes = attempt("list CSINodes", unread, () -> cluster.items("/apis/storage.k8s.io/v1/csinodes"));
        var pods = attempt("list pods", unread, () -> cluster.items("/api/v1/pods" + OWN));
        var revision = attempt("read CRDs", unread, () -> schemaRevision(cluster));

        long startNanos = System.nanoTime();
        List<String> awaited = asked.get().orElse(List.of()).stream()
                .filter(node -> beats(liveness.get(), node))
                .toList();
        List<StorageNode> nodes = cluster.list(StorageNode.class);
        while (!newCheckups(ready, nodes).keySet().containsAll(awaited)
                && System.nanoTime() - startNanos < CHECKUP_TIMEOUT.toNanos()) {
            Thread.sleep(PAUSE);
            nodes = cluster.list(StorageNode.class);
        }
        var volumes = attempt("list Volumes", unread, () -> cluster.list(Volume.class));
        var replicas = attempt("list Replicas", unread, () -> cluster.list(Replica.class));
        return new ClusterFacts(
                nodes,
                volumes.get().orElse(List.of()),
                replicas.get().orElse(List.of()),
                liveness.get(),
                newCheckups(ready, nodes),
                hosts.get().orElse(List.of()),
                csiNodes.get().orElse(List.of()),
                pods.get().orElse(List.of()),
                revision.get().orElse(Definitions.REVISION),
                List.copyOf(unread));
    }

    private static <T> Supplier<Optional<T>> attempt(String action, Set<String> unread, Supplier<T> call) {
        return Calls.start(() -> {
            Optional<T> result = Calls.unlessForbidden(call);
            if (result.isEmpty()) {
                unread.add(action);
            }
            return result;
        });
    }

    /// It takes no lock: of two who ask at once, each is content with the other's answer.
    private static List<String> askForCheckups(Cluster cluster, List<StorageNode> nodes) {
        var request = Map.of(Checkup.REQUEST_ANNOTATION, UUID.randomUUID().toString());
        String patch = Documents.json(Map.of("metadata", Map.of("annotations", request)));
        return nodes.stream()
                .filter(node -> Api.unlessRaceLost(
                        () -> cluster.client().resource(node).patch(PatchContext.of(PatchType.JSON_MERGE), patch)))
                .map(Metadata::nameOf)
                .toList();
    }

    private static Map<String, Checkup> newCheckups(List<StorageNode> before, List<StorageNode> now) {
        Map<String, Checkup> fresh = checkups(now);
        Map<String, Checkup> old = checkups(before);
        fresh.keySet().retainAll(before.stream().map(Metadata::nameOf).toList());
        fresh.entrySet().removeIf(entry -> entry.getValue().equals(old.get(entry.getKey())));
        return fresh;
    }

    private static Map<String, Checkup> checkups(List<StorageNode> nodes) {
        var byNode = new HashMap<String, Checkup>();
        nodes.forEach(node -> Optional.ofNullable(node.statusOrEmpty().checkup())
                .ifPresent(checkup -> byNode.put(Metadata.nameOf(node), checkup)));
        return byNode;
    }

    private static int schemaRevision(Cluster cluster) {
        String name = HasMetadata.getFullResourceName(StorageNode.class);
        JsonNode definition = cluster.document("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/" + name);
        JsonNode annotations = definition.at("/metadata/annotations");
        return annotations.path(Definitions.REVISION_ANNOTATION).asInt();
    }

    /// By its heartbeat where that can be seen.
    boolean isRunning(StorageNode node) {
        return node.isReady() && beats(liveness, Metadata.nameOf(node));
    }

    private static boolean beats(Optional<Liveness> liveness, String node) {
        return liveness.isEmpty() || liveness.get().nodes().contains(node);
    }

    /// @param component `agent`, `mounter`, `fuse` or `operator`
    List<OwnPod> podsOf(String component) {
        return pods.stream()
                .map(OwnPod::new)
                .filter(pod -> pod.component().equals(component))
                .toList();
    }
}
