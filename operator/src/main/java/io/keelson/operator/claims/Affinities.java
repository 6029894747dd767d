package io.keelson.operator.claims;

import static io.keelson.kube.objects.Metadata.labelsOf;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.VolumeNodeAffinity;
import io.keelson.crds.StorageNode;
import io.keelson.kube.objects.Handles;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Keeps the pods of a PersistentVolume that has no node affinity to the nodes that can attach it. Its class is not
/// asked: that may have been made anew since, and shut out the node of a running pod.
public final class Affinities extends Controller<PersistentVolume> {
    private final ClaimView view;

    public Affinities(ApiClient api, ClaimView view, Clock clock) {
        super("set node affinities", view.persistentVolumes, api, clock);
        this.view = view;
        view.hosts.listen(this::hostChanged, _ -> wakeAll());
        view.storageNodes.listen(this::agentChanged, _ -> wakeAll());
    }

    @Override
    protected boolean needsPass(PersistentVolume persistentVolume) {
        return Handles.of(persistentVolume).isPresent()
                && persistentVolume.getSpec().getNodeAffinity() == null
                && !persistentVolume.isMarkedForDeletion();
    }

    private void hostChanged(@Nullable Node before, Node host) {
        if (!labelsOf(before).equals(labelsOf(host))) {
            wakeAll();
        }
    }

    private void agentChanged(@Nullable StorageNode before, StorageNode agent) {
        if (before == null) {
            wakeAll();
        }
    }

    @Override
    protected void pass(PersistentVolume persistentVolume) {
        VolumeNodeAffinity affinity = view.topology().affinity(List.of());
        if (affinity != null) {
            api.patchSpec(persistentVolume, Map.of("nodeAffinity", affinity));
        }
    }
}
