package io.keelson.operator;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.authority.Authority;
import io.keelson.authority.Remains;
import io.keelson.crds.Handle;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeManifest;
import io.keelson.crds.client.Api;
import io.keelson.operator.claims.ClaimControllers;
import io.keelson.operator.claims.Reclaimer;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Recovers a Volume that went while a PersistentVolume or a Snapshot held its deletion back, because somebody took
/// its finalizer off. Its Replicas are still there then. Without them more was lost, and a person decides.
record LostVolumes(
        KubernetesClient client,
        ClusterView view,
        SnapshotView snapshots,
        ClaimControllers claims,
        InstalledCrds crds,
        Events events) {

    void sweep() {
        Remains.survey(view.nodes().stream()
                        .flatMap(node ->
                                node.testimonies(id -> view.holdersOf(id).isEmpty()).stream())
                        .toList())
                .stream()
                .map(Remains::latest)
                .filter(this::hasReplicas)
                .filter(found -> view.volume(found.volumeName()).stream().allMatch(LostVolumes::isBlank))
                .filter(found -> isClaimed(found) || hasSnapshots(found))
                .forEach(found -> Api.unlessRaceLost(() -> recover(found)));
    }

    private boolean hasReplicas(Authority found) {
        var own = view.replicasOf(found.volumeName()).stream()
                .filter(replica -> replica.getSpec().volumeId().equals(found.volumeId()))
                .toList();
        return own.stream().anyMatch(replica -> !replica.isMarkedForDeletion())
                && own.stream()
                        .noneMatch(replica -> replica.deletionOrdered()
                                && found.member(replica.getMetadata().getName()).isPresent());
    }

    /// The watch may be behind a deletion, so what it has is read again.
    private boolean isClaimed(Authority found) {
        var handles = Set.of(new Handle(found.volumeName(), null), new Handle(found.volumeName(), found.volumeId()));
        return claims.persistentVolumesNaming(found.volumeName()).stream()
                .filter(watched -> keeps(watched, handles))
                .flatMap(watched -> Stream.ofNullable(client.resource(watched).get()))
                .anyMatch(live -> keeps(live, handles));
    }

    private static boolean keeps(PersistentVolume persistentVolume, Set<Handle> handles) {
        return !Reclaimer.ordersDeletion(persistentVolume)
                && Handle.of(persistentVolume).filter(handles::contains).isPresent();
    }

    /// A clone that is being filled reads a hidden one.
    private boolean hasSnapshots(Authority found) {
        return !snapshots.waitingFor(found.volumeName()).isEmpty()
                || snapshots.snapshotsOf(found.volumeName()).stream()
                        .anyMatch(snapshot -> !snapshot.isMarkedForDeletion()
                                && snapshot.subject().entryIn(found).isPresent());
    }

    /// As a manifest makes it again. The planner gives it no stores while the old Replicas exist.
    private static boolean isBlank(Volume volume) {
        return volume.id().isEmpty() && volume.soughtId().isEmpty() && !volume.isMarkedForDeletion();
    }

    private void recover(Authority found) {
        if (crds.terminating()) {
            return;
        }
        Set<String> nodes =
                view.nodes().stream().map(node -> node.getMetadata().getName()).collect(Collectors.toSet());
        var manifest = new VolumeManifest(found, Api.list(client.storage().v1().volumeAttachments()), nodes);
        Optional<Volume> namesake = view.volume(found.volumeName());
        if (namesake.stream().allMatch(LostVolumes::isBlank)) {
            Volume made = namesake.map(
                            blank -> client.resource(manifest.adopt(blank)).update())
                    .orElseGet(() ->
                            client.resource(manifest.create(found.volumeName())).create());
            events.raise(
                    made,
                    true,
                    "Recovering",
                    "The Volume lost its finalizer and went while a PersistentVolume or a Snapshot needed it. It is taken from its stores again.");
        }
    }
}
