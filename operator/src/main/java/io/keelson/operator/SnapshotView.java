package io.keelson.operator;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.crds.LineageDetails;
import io.keelson.crds.Snapshot;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeSpec;
import io.keelson.kube.Api;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/// The watched Snapshots, and which volumes wait for each other's data. Anything here may be stale.
final class SnapshotView {
    private static final String BY_VOLUME = "volume";
    private static final String DELETING = "deleting";
    private static final String BY_SOURCE = "source";

    private final SharedIndexInformer<Snapshot> snapshots;
    private final SharedIndexInformer<Volume> volumes;
    private final Consumer<String> wake;

    /// Returns once the Snapshots have been listed.
    ///
    /// @param wake asks for a pass over the named volume
    SnapshotView(KubernetesClient client, SharedIndexInformer<Volume> volumes, Consumer<String> wake) {
        this.volumes = volumes;
        this.wake = wake;
        snapshots = Api.informer(client.resources(Snapshot.class));
        snapshots.addIndexers(Map.of(
                BY_VOLUME, snapshot -> List.of(snapshot.getSpec().volume()),
                DELETING, snapshot -> snapshot.isMarkedForDeletion() ? List.of(DELETING) : List.of()));
        volumes.addIndexers(Map.of(BY_SOURCE, volume -> awaited(volume).stream().toList()));
        onSnapshotChange(this::snapshotChanged);
        Api.listen(
                volumes,
                (before, volume) -> {
                    Optional.ofNullable(before).ifPresent(this::wakeOrigin);
                    volumeChanged(volume);
                },
                this::volumeChanged);
        snapshots.start().toCompletableFuture().join();
    }

    SharedIndexInformer<Snapshot> informer() {
        return snapshots;
    }

    void onSnapshotChange(Consumer<Snapshot> listener) {
        Api.listen(snapshots, (_, snapshot) -> listener.accept(snapshot), listener);
    }

    Optional<Snapshot> snapshot(String name) {
        return Optional.ofNullable(snapshots.getStore().getByKey(name));
    }

    List<Snapshot> snapshotsOf(String volume) {
        return snapshots.getIndexer().byIndex(BY_VOLUME, volume);
    }

    List<Snapshot> deleting() {
        return snapshots.getIndexer().byIndex(DELETING, DELETING);
    }

    /// The volumes that are not filled yet, and name this one.
    List<Volume> waitingFor(String volume) {
        return volumes.getIndexer().byIndex(BY_SOURCE, volume);
    }

    /// The name of the volume that this one waits for, or the key of the snapshot while its volume is not known.
    private static Optional<String> awaited(Volume volume) {
        VolumeSpec.Source source = volume.getSpec().source();
        if (source == null || volume.id().isPresent()) {
            return filling(volume);
        }
        return Optional.ofNullable(source.snapshot())
                .map(SnapshotView::snapshotKey)
                .or(() -> Optional.ofNullable(source.volume()));
    }

    private static Optional<String> filling(Volume volume) {
        return volume.lineage()
                .map(LineageDetails::origin)
                .filter(origin -> !origin.filled())
                .map(LineageDetails.Origin::volumeName);
    }

    private static String snapshotKey(String name) {
        return "snapshot/" + name;
    }

    private void snapshotChanged(Snapshot snapshot) {
        wake.accept(snapshot.getSpec().volume());
        wakeWaiting(snapshotKey(snapshot.getMetadata().getName()));
    }

    private void volumeChanged(Volume volume) {
        wakeOrigin(volume);
        wakeWaiting(volume.getMetadata().getName());
    }

    private void wakeOrigin(Volume volume) {
        filling(volume).ifPresent(wake);
    }

    private void wakeWaiting(String key) {
        volumes.getIndexer().indexKeys(BY_SOURCE, key).forEach(wake);
    }
}
