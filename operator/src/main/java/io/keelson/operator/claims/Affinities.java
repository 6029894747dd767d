package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Handle;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/// Keeps the pods of a PersistentVolume that has no node affinity to the nodes that can attach it. Its class is not
/// asked: that may have been made anew since, and shut out the node of a running pod.
record Affinities(KubernetesClient client, ClaimView view) {
    static boolean lacksOne(PersistentVolume persistentVolume) {
        return Handle.of(persistentVolume).isPresent()
                && persistentVolume.getSpec().getNodeAffinity() == null
                && !persistentVolume.isMarkedForDeletion();
    }

    void pass(String name) {
        ClaimView.find(view.persistentVolumes, name)
                .filter(Affinities::lacksOne)
                .ifPresent(found -> Optional.ofNullable(view.topology().affinity(List.of()))
                        .ifPresent(affinity ->
                                Api.mergeIfUnchanged(client, found, Map.of(), Map.of("nodeAffinity", affinity))));
    }
}
