package io.keelson.operator.replica;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.crds.Condition;
import io.keelson.crds.Names;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.operator.claims.Dependents;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.cluster.InstalledCrds;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import io.keelson.operator.controller.Edits;
import io.keelson.operator.controller.Requeue;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Handles what no event on a deleted Replica announces: that its CRD, its node or its volume has gone. It looks at all
/// of them together, since CRDs are not watched and one read of them serves all.
public final class DeletedReplicas extends ClusterController {
    private static final Logger LOG = LoggerFactory.getLogger(DeletedReplicas.class);

    private final KubernetesClient client;
    private final ClusterView view;
    private final Dependents dependents;

    public DeletedReplicas(KubernetesClient client, ClusterView view, Dependents dependents, Clock clock) {
        super("finish deleting replicas", clock);
        this.client = client;
        this.view = view;
        this.dependents = dependents;
    }

    @Override
    protected void watch() {
        wakeOn(view.watches().replicas());
    }

    @Override
    protected Requeue round() {
        List<Replica> deleting = view.deletingReplicas();
        boolean keepStores = !deleting.isEmpty() && new InstalledCrds(client).terminating();
        for (Replica replica : deleting) {
            if (keepStores || (replica.deletionOrdered() && nodeGone(replica))) {
                abandonStore(replica);
            } else if (orphaned(replica)) {
                Api.unlessRaceLost(() -> ReplicaWriter.orderDeletion(client, replica));
            }
        }
        return Requeue.pollWhile(!deleting.isEmpty());
    }

    private void abandonStore(Replica replica) {
        if (replica.hasFinalizer(Names.FINALIZER)
                && Api.unlessRaceLost(() -> Edits.setFinalizer(client, replica, Names.FINALIZER, false))) {
            LOG.atInfo()
                    .addKeyValue("volume", replica.getSpec().volume())
                    .addKeyValue("replica", replica.getMetadata().getName())
                    .addKeyValue("node", replica.getSpec().node())
                    .log("The Replica is deleted, but its store is not");
        }
    }

    private boolean nodeGone(Replica replica) {
        String node = replica.getSpec().node();
        return view.node(node).isEmpty()
                && client.resources(StorageNode.class).withName(node).get() == null;
    }

    /// No volume lists it, or will be recovered and list it, so no plan will ever speak for it. The view is asked first
    /// only to spare the live read.
    private boolean orphaned(Replica replica) {
        String name = replica.getSpec().volume();
        if (replica.deletionOrdered() || !disowns(view.volume(name).orElse(null), replica)) {
            return false;
        }
        Volume live = client.resources(Volume.class).withName(name).get();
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
        boolean serving = Condition.find(volume.conditions(), Condition.READY)
                .filter(Condition::holds)
                .isPresent();
        return serving
                && !volume.lists(
                        replica.getSpec().volumeId(), replica.getMetadata().getName());
    }
}
