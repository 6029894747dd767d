package io.keelson.operator;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.Release;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/// Takes up the deletions that outlived their object: those that an uninstall interrupted, and that of a recovered
/// volume which stays only for its snapshots.
final class PendingDeletions {
    private static final String PENDING = "pending";

    private final KubernetesClient client;
    private final ClusterView view;
    private final List<Runnable> kinds;

    PendingDeletions(KubernetesClient client, ClusterView view, SnapshotView snapshots) {
        this.client = client;
        this.view = view;
        kinds = List.of(
                follow(view.shared().volumes(), volume -> volume.getMetadata().getName()),
                follow(view.replicaInformer(), replica -> replica.getSpec().volume()),
                follow(snapshots.informer(), snapshot -> snapshot.getSpec().volume()));
    }

    void sweep() {
        kinds.forEach(Runnable::run);
    }

    private <T extends HasMetadata> Runnable follow(SharedIndexInformer<T> watch, Function<T, String> volumeOf) {
        watch.addIndexers(Map.of(PENDING, object -> isPending(object) ? List.of(PENDING) : List.of()));
        return () -> watch.getIndexer().byIndex(PENDING, PENDING).stream()
                .filter(object -> view.volume(volumeOf.apply(object))
                        .filter(Volume::recovering)
                        .isEmpty())
                .forEach(object -> Api.unlessRaceLost(() -> client.resource(object)
                        .lockResourceVersion(object.getMetadata().getResourceVersion())
                        .delete()));
    }

    /// Without its finalizer, the object would go and leave its data behind.
    private static boolean isPending(HasMetadata object) {

        return object.hasFinalizer(Names.FINALIZER)
                && !object.isMarkedForDeletion()
                && (Release.isStandIn(object) || (object instanceof Volume volume && volume.discarded()));
    }
}
