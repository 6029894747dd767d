package io.keelson.operator.cluster;

import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.crds.LineageDetails;
import io.keelson.crds.Snapshot;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/// The watched Snapshots, and which volumes wait for each other's data. Anything here may be stale.
public final class SnapshotView {
    private static final String BY_VOLUME = "volume";
    private static final String DELETING = "deleting";
    private static final String BY_SOURCE = "source";

    private final SharedIndexInformer<Snapshot> snapshots;
    private final SharedIndexInformer<Volume> volumes;

    public SnapshotView(Watches watches) {
        volumes = watches.volumes();
        snapshots = watches.snapshots();
        snapshots.addIndexers(Map.of(
                BY_VOLUME,
                snapshot -> List.of(snapshot.getSpec().volume()),
                DELETING,
                snapshot -> snapshot.isMarkedForDeletion() ? List.of(DELETING) : List.of()));
        volumes.addIndexers(Map.of(BY_SOURCE, volume -> awaited(volume).stream().toList()));
    }

    public Optional<Snapshot> snapshot(String name) {
        return Optional.ofNullable(snapshots.getStore().getByKey(name));
    }

    public List<Snapshot> snapshotsOf(String volume) {
        return snapshots.getIndexer().byIndex(BY_VOLUME, volume);
    }

    public List<Snapshot> deleting() {
        return snapshots.getIndexer().byIndex(DELETING, DELETING);
    }

    /// The volumes that are not filled yet, and name this one.
    public List<Volume> waitingFor(String volume) {
        return volumes.getIndexer().byIndex(BY_SOURCE, volume);
    }

    /// The volumes that have no authority yet, and name this snapshot.
    public List<Volume> waitingFor(Snapshot snapshot) {
        return waitingFor(snapshotKey(snapshot.getMetadata().getName()));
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

    /// The name of the volume from which this one is being filled.
    public static Optional<String> filling(Volume volume) {
        return volume.lineage()
                .map(LineageDetails::origin)
                .filter(origin -> !origin.filled())
                .map(LineageDetails.Origin::volumeName);
    }

    private static String snapshotKey(String name) {
        return "snapshot/" + name;
    }
}
