package io.keelson.operator.volume;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.Release;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import io.keelson.operator.controller.Edits;
import io.keelson.operator.controller.Requeue;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/// Takes up the deletions that outlived their object: those that an uninstall interrupted, and that of a recovered
/// volume which stays only for its snapshots.
public final class PendingDeletions extends ClusterController {
    private static final String PENDING = "pending";

    private final KubernetesClient client;
    private final ClusterView view;

    public PendingDeletions(KubernetesClient client, ClusterView view, Clock clock) {
        super("take up interrupted deletions", clock);
        this.client = client;
        this.view = view;
    }

    @Override
    protected void watch() {
        follow(view.watches().volumes());
        follow(view.watches().replicas());
        follow(view.watches().snapshots());
    }

    @Override
    protected Requeue round() {
        delete(view.watches().volumes(), volume -> volume.getMetadata().getName());
        delete(view.watches().replicas(), replica -> replica.getSpec().volume());
        delete(view.watches().snapshots(), snapshot -> snapshot.getSpec().volume());
        return Requeue.ON_EVENT;
    }

    private <T extends HasMetadata> void follow(SharedIndexInformer<T> watch) {
        watch.addIndexers(Map.of(PENDING, object -> isPending(object) ? List.of(PENDING) : List.of()));
        wakeOn(watch);
    }

    private <T extends HasMetadata> void delete(SharedIndexInformer<T> watch, Function<T, String> volumeOf) {
        watch.getIndexer().byIndex(PENDING, PENDING).stream()
                .filter(object -> view.volume(volumeOf.apply(object))
                        .filter(Volume::recovering)
                        .isEmpty())
                .forEach(object -> Api.unlessRaceLost(() -> Edits.delete(client, object)));
    }

    /// Without its finalizer, the object would go and leave its data behind.
    private static boolean isPending(HasMetadata object) {

        return object.hasFinalizer(Names.FINALIZER)
                && !object.isMarkedForDeletion()
                && (Release.isStandIn(object) || (object instanceof Volume volume && volume.discarded()));
    }
}
