package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.crds.StorageNode;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Handles;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.Requeue;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Keeps the pods of a PersistentVolume that has no node affinity to the nodes that can attach it. Its class is not
/// asked: that may have been made anew since, and shut out the node of a running pod.
public final class Affinities extends Controller<PersistentVolume> {
    private final KubernetesClient client;
    private final ClaimView view;

    public Affinities(KubernetesClient client, ClaimView view, Clock clock) {
        super("set node affinities", view.persistentVolumes(), clock);
        this.client = client;
        this.view = view;
    }

    @Override
    protected boolean needsPass(PersistentVolume persistentVolume) {
        return Handles.of(persistentVolume).isPresent()
                && persistentVolume.getSpec().getNodeAffinity() == null
                && !persistentVolume.isMarkedForDeletion();
    }

    @Override
    protected void watch() {
        Api.listen(view.hosts(), this::hostChanged, _ -> wakeAll(this::needsPass));
        Api.listen(view.storageNodes(), this::agentChanged, _ -> wakeAll(this::needsPass));
    }

    private void hostChanged(@Nullable Node before, Node host) {
        if (!ClusterView.labels(before).equals(ClusterView.labels(host))) {
            wakeAll(this::needsPass);
        }
    }

    private void agentChanged(@Nullable StorageNode before, StorageNode agent) {
        if (before == null) {
            wakeAll(this::needsPass);
        }
    }

    @Override
    protected Requeue pass(PersistentVolume persistentVolume) {
        Optional.of(persistentVolume)
                .filter(this::needsPass)
                .map(_ -> view.topology().affinity(List.of()))
                .ifPresent(affinity ->
                        Api.mergeIfUnchanged(client, persistentVolume, Map.of(), Map.of("nodeAffinity", affinity)));
        return Requeue.ON_EVENT;
    }
}
