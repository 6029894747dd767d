package io.keelson.operator.volume;

import static io.keelson.kube.objects.Metadata.labelsOf;

import io.keelson.crds.Names;
import io.keelson.crds.Replica;
import io.keelson.kube.Informer;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import java.util.Map;

/// Keeps the finalizer and the labels on each Replica, and lets a deleted one go once its store has.
public final class ReplicaFinalizer extends Controller<Replica> {
    public ReplicaFinalizer(ApiClient api, Informer<Replica> replicas, Clock clock) {
        super("finish deleting a Replica", replicas, api, clock);
    }

    @Override
    protected boolean needsPass(Replica replica) {
        return replica.statusOrEmpty().storeDeleted() || isUnguarded(replica) || !hasLabels(replica);
    }

    /// Each pass makes one change, and that change brings the next pass.
    @Override
    protected void pass(Replica replica) {
        if (replica.isMarkedForDeletion() && replica.statusOrEmpty().storeDeleted()) {
            api.setFinalizer(replica, Names.FINALIZER, false);
        } else if (isUnguarded(replica)) {
            api.setFinalizer(replica, Names.FINALIZER, true);
        } else if (!hasLabels(replica)) {
            api.patchMetadata(replica, Map.of("labels", replica.labels()));
        }
    }

    /// Without them its agent does not see it, and so answers no election.
    private static boolean hasLabels(Replica replica) {
        return labelsOf(replica).entrySet().containsAll(replica.labels().entrySet());
    }

    /// As an uninstall leaves it.
    private static boolean isUnguarded(Replica replica) {
        return !replica.isMarkedForDeletion() && !replica.hasFinalizer(Names.FINALIZER);
    }
}
