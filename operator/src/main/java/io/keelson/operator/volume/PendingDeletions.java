package io.keelson.operator.volume;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.keelson.crds.Names;
import io.keelson.crds.Replica;
import io.keelson.crds.Snapshot;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.Informer;
import io.keelson.kube.Release;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import java.util.List;
import java.util.function.Supplier;

/// Takes up the deletions that outlived their object: those that an uninstall interrupted, and that of a recovered
/// volume which stays only for its snapshots.
public final class PendingDeletions extends ClusterController {
    private final Informer<Volume> volumes;
    private final Supplier<List<Volume>> pendingVolumes;
    private final Supplier<List<Replica>> pendingReplicas;
    private final Supplier<List<Snapshot>> pendingSnapshots;

    public PendingDeletions(ApiClient api, ClusterView view, Clock clock) {
        super("take up interrupted deletions", api, clock);
        volumes = view.volumes;
        pendingVolumes = volumes.subset(PendingDeletions::isPending);
        pendingReplicas = view.replicas.subset(PendingDeletions::isPending);
        pendingSnapshots = view.snapshots.subset(PendingDeletions::isPending);
        wakeOn(volumes, view.replicas, view.snapshots);
    }

    @Override
    protected void round() {
        for (Volume volume : pendingVolumes.get()) {
            delete(volume, nameOf(volume));
        }
        for (Replica replica : pendingReplicas.get()) {
            delete(replica, replica.getSpec().volume());
        }
        for (Snapshot snapshot : pendingSnapshots.get()) {
            delete(snapshot, snapshot.getSpec().volume());
        }
    }

    private void delete(HasMetadata object, String volume) {
        if (volumes.get(volume).filter(Volume::recovering).isEmpty()) {
            Api.unlessRaceLost(() -> api.delete(object));
        }
    }

    /// Without its finalizer, the object would go and leave its data behind.
    private static boolean isPending(HasMetadata object) {
        return object.hasFinalizer(Names.FINALIZER)
                && !object.isMarkedForDeletion()
                && (Release.isStandIn(object) || (object instanceof Volume volume && volume.discarded()));
    }
}
