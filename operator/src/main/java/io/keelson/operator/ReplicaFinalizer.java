package io.keelson.operator;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.crds.Condition;
import io.keelson.crds.Names;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.WorkQueue;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Keeps the finalizer and the labels on each Replica. Lets a deleted one go once its store has, or once nobody is left
/// to delete that.
final class ReplicaFinalizer {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaFinalizer.class);

    private final KubernetesClient client;
    private final ClusterView view;
    private final InstalledCrds crds;
    private final WorkQueue<String> outbox = new WorkQueue<>("finish deleting a Replica", 4, this::finish);

    ReplicaFinalizer(KubernetesClient client, ClusterView view, InstalledCrds crds) {
        this.client = client;
        this.view = view;
        this.crds = crds;
        view.onReplicaChange(replica -> {
            if (replica.statusOrEmpty().storeDeleted() || isUnguarded(replica) || !hasLabels(replica)) {
                outbox.changed(replica.getMetadata().getName());
            }
        });
    }

    /// Records the order that makes an agent delete a store, in the very object that was decided about.
    static void orderDeletion(KubernetesClient client, Replica replica) {
        if (!replica.deletionOrdered()) {
            String message =
                    "Waiting for %s to delete the store. If that node is gone for good, delete its StorageNode."
                            .formatted(replica.getSpec().node());
            Api.mergeStatusIfUnchanged(
                    client, replica, Map.of("deleteStore", true, "phase", Replica.Phase.Retired, "message", message));
        }
        if (!replica.isMarkedForDeletion()) {
            client.resource(replica).delete();
        }
    }

    /// Handles what no event on the Replica announces: that its CRD, its node or its volume has gone.
    void sweep(Dependents dependents) {
        List<Replica> deleting = view.deletingReplicas();
        if (deleting.isEmpty()) {
            return;
        }
        boolean keepStores = crds.terminating();
        for (Replica replica : deleting) {
            if (keepStores || (replica.deletionOrdered() && nodeGone(replica))) {
                if (release(replica)) {
                    LOG.atInfo()
                            .addKeyValue("volume", replica.getSpec().volume())
                            .addKeyValue("replica", replica.getMetadata().getName())
                            .addKeyValue("node", replica.getSpec().node())
                            .log("The Replica is deleted, but its store is not");
                }
            } else if (orphaned(replica, dependents)) {
                Api.unlessRaceLost(() -> orderDeletion(client, replica));
            }
        }
    }

    private void finish(String name) {
        view.replica(name)
                .filter(replica ->
                        replica.isMarkedForDeletion() && replica.statusOrEmpty().storeDeleted())
                .ifPresent(this::release);
        view.replica(name).filter(ReplicaFinalizer::isUnguarded).ifPresent(this::guard);
        view.replica(name)
                .filter(replica -> !hasLabels(replica))
                .ifPresent(
                        replica -> Api.mergeIfUnchanged(client, replica, Map.of("labels", replica.labels()), Map.of()));
    }

    /// Without them its agent does not see it, and so answers no election.
    private static boolean hasLabels(Replica replica) {
        return replica.getMetadata()
                .getLabels()
                .entrySet()
                .containsAll(replica.labels().entrySet());
    }

    /// As an uninstall leaves it.
    private static boolean isUnguarded(Replica replica) {
        return !replica.isMarkedForDeletion() && !replica.hasFinalizer(Names.FINALIZER);
    }

    private void guard(Replica replica) {
        Api.setFinalizers(
                client,
                replica,
                Stream.concat(replica.getFinalizers().stream(), Stream.of(Names.FINALIZER))
                        .toList());
    }

    private boolean release(Replica replica) {
        List<String> others = replica.getFinalizers().stream()
                .filter(finalizer -> !finalizer.equals(Names.FINALIZER))
                .toList();
        return replica.hasFinalizer(Names.FINALIZER)
                && Api.unlessRaceLost(() -> Api.setFinalizers(client, replica, others));
    }

    private boolean nodeGone(Replica replica) {
        String node = replica.getSpec().node();
        return view.node(node).isEmpty()
                && client.resources(StorageNode.class).withName(node).get() == null;
    }

    /// No volume lists it, or will be recovered and list it, so no plan will ever speak for it. The view is asked first
    /// only to spare the live read.
    private boolean orphaned(Replica replica, Dependents dependents) {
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
