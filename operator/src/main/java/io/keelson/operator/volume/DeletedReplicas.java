package io.keelson.operator.volume;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.crds.Condition;
import io.keelson.crds.Names;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.operator.claims.Dependents;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Handles what no event on a deleted Replica announces: that its CRD, its node or its volume has gone. It looks at all
/// of them together, since CRDs are not watched and one read of them serves all.
public final class DeletedReplicas extends ClusterController {
    private static final Logger LOG = LoggerFactory.getLogger(DeletedReplicas.class);

    private final ClusterView view;
    private final Dependents dependents;
    private final Supplier<List<Replica>> deleted;

    public DeletedReplicas(ApiClient api, ClusterView view, Dependents dependents, Clock clock) {
        super("finish deleting replicas", api, clock);
        this.view = view;
        this.dependents = dependents;
        deleted = view.replicas.subset(Replica::isMarkedForDeletion);
        wakeOn(view.replicas);
    }

    @Override
    protected void round() {
        List<Replica> deleting = deleted.get();
        boolean keepStores = !deleting.isEmpty() && api.crdsTerminating();
        for (Replica replica : deleting) {
            if (keepStores || (replica.deletionOrdered() && nodeGone(replica))) {
                abandonStore(replica);
            } else if (orphaned(replica)) {
                Api.unlessRaceLost(() -> ReplicaWriter.orderDeletion(api, replica));
            }
        }
        pollIf(!deleting.isEmpty());
    }

    private void abandonStore(Replica replica) {
        if (replica.hasFinalizer(Names.FINALIZER)
                && Api.unlessRaceLost(() -> api.setFinalizer(replica, Names.FINALIZER, false))) {
            LOG.atInfo()
                    .addKeyValue("volume", replica.getSpec().volume())
                    .addKeyValue("replica", nameOf(replica))
                    .addKeyValue("node", replica.getSpec().node())
                    .log("The Replica is deleted, but its store is not");
        }
    }

    private boolean nodeGone(Replica replica) {
        String node = replica.getSpec().node();
        return view.storageNodes.get(node).isEmpty()
                && api.get(StorageNode.class, node).isEmpty();
    }

    /// No volume lists it, or will be recovered and list it, so no plan will ever speak for it. The view is asked first
    /// only to spare the live read.
    private boolean orphaned(Replica replica) {
        String name = replica.getSpec().volume();
        if (replica.deletionOrdered() || !disowns(view.volumes.get(name).orElse(null), replica)) {
            return false;
        }
        Volume live = api.get(Volume.class, name).orElse(null);
        String id = replica.getSpec().volumeId();
        return live == null
                ? !dependents.exist(
                        name, id, snapshot -> id.equals(snapshot.statusOrEmpty().volumeId()))
                : disowns(live, replica);
    }

    /// A volume that does not serve may have lost its authority, or part of it (A9), and may yet need the replica.
    static boolean disowns(@Nullable Volume volume, Replica replica) {
        if (volume == null) {
            return true;
        }
        var ready = Condition.find(volume.conditions(), Condition.READY);
        boolean serving = ready.filter(Condition::holds).isPresent();
        return serving && !volume.lists(replica.getSpec().volumeId(), nameOf(replica));
    }
}
