package io.keelson.operator.replica;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.crds.Names;
import io.keelson.crds.Replica;
import io.keelson.kube.Api;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.Edits;
import io.keelson.operator.controller.Requeue;
import java.util.Map;

/// Keeps the finalizer and the labels on each Replica, and lets a deleted one go once its store has.
public final class ReplicaFinalizer extends Controller<Replica> {
    private final KubernetesClient client;

    public ReplicaFinalizer(KubernetesClient client, SharedIndexInformer<Replica> replicas, Clock clock) {
        super("finish deleting a Replica", replicas, clock);
        this.client = client;
    }

    @Override
    protected boolean needsPass(Replica replica) {
        return replica.statusOrEmpty().storeDeleted() || isUnguarded(replica) || !hasLabels(replica);
    }

    /// Each pass makes one change, and that change brings the next pass.
    @Override
    protected Requeue pass(Replica replica) {
        if (replica.isMarkedForDeletion() && replica.statusOrEmpty().storeDeleted()) {
            Edits.setFinalizer(client, replica, Names.FINALIZER, false);
        } else if (isUnguarded(replica)) {
            Edits.setFinalizer(client, replica, Names.FINALIZER, true);
        } else if (!hasLabels(replica)) {
            Api.mergeIfUnchanged(client, replica, Map.of("labels", replica.labels()), Map.of());
        }
        return Requeue.ON_EVENT;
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
}
