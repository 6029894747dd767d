package io.keelson.operator.claims;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.keelson.authority.VolumeHandle;
import io.keelson.crds.Snapshot;
import io.keelson.kube.objects.Handles;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.controller.ApiClient;
import java.util.Set;
import java.util.function.Predicate;

/// What still needs the data of a volume whose object has gone: a PersistentVolume, a Snapshot, or a clone that is
/// being filled.
public record Dependents(ApiClient api, ClusterView view, ClaimView claims) {
    /// @param isOfIt tells its Snapshots from those of another volume that had the name
    public boolean exist(String volumeName, String volumeId, Predicate<Snapshot> isOfIt) {
        return !view.waitingFor(volumeName).isEmpty()
                || view.snapshotsByVolume.get(volumeName).stream()
                        .anyMatch(snapshot -> !snapshot.isMarkedForDeletion() && isOfIt.test(snapshot))
                || isClaimed(volumeName, volumeId);
    }

    /// The watch may be behind a deletion, so what it has is read again.
    private boolean isClaimed(String volumeName, String volumeId) {
        var handles = Set.of(new VolumeHandle(volumeName, null), new VolumeHandle(volumeName, volumeId));
        return claims.persistentVolumesByVolume.get(volumeName).stream()
                .filter(watched -> keeps(watched, handles))
                .flatMap(watched -> api.get(PersistentVolume.class, nameOf(watched)).stream())
                .anyMatch(live -> keeps(live, handles));
    }

    private static boolean keeps(PersistentVolume persistentVolume, Set<VolumeHandle> handles) {
        return !Reclaimer.ordersDeletion(persistentVolume)
                && Handles.of(persistentVolume).filter(handles::contains).isPresent();
    }
}
