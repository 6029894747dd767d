package io.keelson.operator.volume;

import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.keelson.authority.Authority;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Metadata;
import io.keelson.kube.objects.VolumeManifest;
import io.keelson.operator.claims.Dependents;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import io.keelson.operator.controller.Events;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/// Recovers a Volume that went while a PersistentVolume or a Snapshot held its deletion back, because somebody took
/// its finalizer off. Its Replicas are still there then. Without them more was lost, and a person decides.
public final class LostVolumes extends ClusterController {
    private final ClusterView view;
    private final Dependents dependents;
    private final Events events;

    public LostVolumes(ApiClient api, ClusterView view, Dependents dependents, Events events, Clock clock) {
        super("recover volumes that lost their finalizer", api, clock);
        this.view = view;
        this.dependents = dependents;
        this.events = events;
        wakeOn(view.volumes, view.replicas, view.storageNodes);
    }

    @Override
    protected void round() {
        List<Authority> lost = view.heldByNodes(id -> view.holdersOf(id).isEmpty())
                .filter(this::hasReplicas)
                .filter(found -> view.volumes.get(found.volumeName()).stream().allMatch(LostVolumes::isBlank))
                .toList();
        lost.stream().filter(this::isNeeded).forEach(found -> Api.unlessRaceLost(() -> recover(found)));
        pollIf(!lost.isEmpty());
    }

    private boolean hasReplicas(Authority found) {
        var own = view.replicasByVolume.get(found.volumeName()).stream()
                .filter(replica -> replica.getSpec().volumeId().equals(found.volumeId()))
                .toList();
        return own.stream().anyMatch(replica -> !replica.deletionOrdered())
                && own.stream()
                        .noneMatch(replica -> replica.deletionOrdered()
                                && found.member(Metadata.nameOf(replica)).isPresent());
    }

    private boolean isNeeded(Authority found) {
        return dependents.exist(
                found.volumeName(),
                found.volumeId(),
                snapshot -> snapshot.subject().entryIn(found).isPresent());
    }

    /// As a manifest makes it again. The planner gives it no stores while the old Replicas exist.
    private static boolean isBlank(Volume volume) {
        return volume.id().isEmpty() && volume.soughtId().isEmpty() && !volume.isMarkedForDeletion();
    }

    private void recover(Authority found) {
        if (api.crdsTerminating()) {
            return;
        }
        Set<String> nodes =
                view.storageNodes.list().stream().map(Metadata::nameOf).collect(Collectors.toSet());
        var manifest = new VolumeManifest(found, api.list(VolumeAttachment.class), nodes);
        Optional<Volume> namesake = view.volumes.get(found.volumeName());
        if (namesake.stream().allMatch(LostVolumes::isBlank)) {
            Volume made = namesake.isPresent()
                    ? api.client().resource(manifest.adopt(namesake.get())).update()
                    : api.client().resource(manifest.create(found.volumeName())).create();
            String message =
                    "The Volume lost its finalizer and went while a PersistentVolume or a Snapshot needed it. It is taken from its stores again.";
            events.raise(made, true, "Recovering", message);
        }
    }
}
