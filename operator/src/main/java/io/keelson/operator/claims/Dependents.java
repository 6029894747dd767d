package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.authority.VolumeHandle;
import io.keelson.crds.Snapshot;
import io.keelson.kube.objects.Handles;
import io.keelson.operator.cluster.SnapshotView;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/// What still needs the data of a volume whose object has gone: a PersistentVolume, a Snapshot, or a clone that is
/// being filled.
public record Dependents(KubernetesClient client, SnapshotView snapshots, ClaimView claims) {
    /// @param isOfIt tells its Snapshots from those of another volume that had the name
    public boolean exist(String volumeName, String volumeId, Predicate<Snapshot> isOfIt) {
        return !snapshots.waitingFor(volumeName).isEmpty()
                || snapshots.snapshotsOf(volumeName).stream()
                        .anyMatch(snapshot -> !snapshot.isMarkedForDeletion() && isOfIt.test(snapshot))
                || isClaimed(volumeName, volumeId);
    }

    /// The watch may be behind a deletion, so what it has is read again.
    private boolean isClaimed(String volumeName, String volumeId) {
        var handles = Set.of(new VolumeHandle(volumeName, null), new VolumeHandle(volumeName, volumeId));
        return claims.persistentVolumesNaming(volumeName).stream()
                .filter(watched -> keeps(watched, handles))
                .flatMap(watched -> Stream.ofNullable(client.resource(watched).get()))
                .anyMatch(live -> keeps(live, handles));
    }

    private static boolean keeps(PersistentVolume persistentVolume, Set<VolumeHandle> handles) {
        return !Reclaimer.ordersDeletion(persistentVolume)
                && Handles.of(persistentVolume).filter(handles::contains).isPresent();
    }
}
