package io.keelson.operator.maintenance;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.kube.Informer;
import io.keelson.operator.cluster.Conditions;
import io.keelson.operator.cluster.Taints;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;

/// Tells a drain from a mere cordon by the node's other pods, since an eviction that a budget refuses leaves no trace.
/// A cordoned node that is empty looks drained too, so this may start moves, but lets no node go.
final class EvictionWatch {
    private static final long LIST_SECONDS = 5;

    private final KubernetesClient client;
    private final Map<String, Watched> watched = new HashMap<>();

    private record Watched(Informer<Pod> pods, CompletableFuture<Void> listed, AtomicBoolean evicted) {
        boolean looksDrained() {
            // On a copy, so that the next round can wait again.
            listed.copy().orTimeout(LIST_SECONDS, TimeUnit.SECONDS).join();
            return evicted.get() || pods.list().stream().noneMatch(EvictionWatch::awaitsEviction);
        }
    }

    EvictionWatch(KubernetesClient client) {
        this.client = client;
    }

    /// Watches the pods of these nodes, and no others, until the next call.
    Set<String> lookingDrained(Set<String> nodes) {
        watched.forEach((node, watch) -> {
            if (!nodes.contains(node)) {
                watch.pods().shared().close();
            }
        });
        watched.keySet().retainAll(nodes);
        nodes.forEach(node -> watched.computeIfAbsent(node, this::watch));
        return watched.entrySet().stream()
                .filter(entry -> entry.getValue().looksDrained())
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    private Watched watch(String node) {
        var pods = Informer.of(client.pods().inAnyNamespace().withField("spec.nodeName", node));
        var evicted = new AtomicBoolean();
        pods.listen(
                (_, pod) -> evicted.compareAndSet(false, Conditions.isDisrupted(pod, "EvictionByEvictionAPI")),
                _ -> {});
        return new Watched(pods, pods.start(), evicted);
    }

    /// A drain leaves static pods and those of DaemonSets, and one that tolerates the cordon may be back already.
    private static boolean awaitsEviction(Pod pod) {
        return !pod.isMarkedForDeletion()
                && !Conditions.hasEnded(pod)
                && !Taints.tolerate(pod.getSpec().getTolerations(), Taints.CORDON)
                && pod.getMetadata().getOwnerReferences().stream()
                        .noneMatch(owner ->
                                Set.of("DaemonSet", "Node", "PodTemplate").contains(owner.getKind()));
    }
}
