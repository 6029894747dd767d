package io.keelson.operator.snapshot;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.crds.Snapshot;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.operator.cluster.InstalledCrds;
import io.keelson.operator.cluster.Watches;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.Requeue;

/// Gives a snapshot that lost its object with no order, by force or with the CRD, an object again.
public final class MissingSnapshots extends Controller<Volume> {
    private final KubernetesClient client;
    private final Watches watches;

    public MissingSnapshots(KubernetesClient client, Watches watches, Clock clock) {
        super("make missing snapshots again", watches.volumes(), clock);
        this.client = client;
        this.watches = watches;
    }

    @Override
    protected void watch() {
        Api.listen(watches.snapshots(), snapshot -> wake(snapshot.getSpec().volume()));
    }

    @Override
    protected boolean needsPass(Volume volume) {
        return volume.lineage().isPresent();
    }

    @Override
    protected Requeue pass(Volume volume) {
        SnapshotReconciler.standing(volume).ifPresent(this::remakeMissing);
        return Requeue.ON_EVENT;
    }

    /// The Snapshot is read before the Volume, since an order is recorded before its object goes.
    private void remakeMissing(Authority watched) {
        for (Lineage.Snapshot entry : watched.lineage().kept()) {
            String name = entry.name();
            if (!entry.hidden()
                    && Api.cached(watches.snapshots(), name).isEmpty()
                    && !new InstalledCrds(client).snapshotsTerminating()
                    && client.resources(Snapshot.class).withName(name).get() == null
                    && SnapshotReconciler.read(client, watched.volumeName())
                            .flatMap(live -> live.lineage().named(name))
                            .isPresent()) {
                Api.unlessRaceLost(client.resource(Snapshot.of(name, watched.volumeName()))::create);
            }
        }
    }
}
