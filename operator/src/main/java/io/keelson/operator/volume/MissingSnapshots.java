package io.keelson.operator.volume;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.crds.Snapshot;
import io.keelson.crds.Volume;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import java.util.Optional;

/// Gives a snapshot that lost its object with no order, by force or with the CRD, an object again.
public final class MissingSnapshots extends Controller<Volume> {
    private final ClusterView view;

    public MissingSnapshots(ApiClient api, ClusterView view, Clock clock) {
        super("make missing snapshots again", view.volumes, api, clock);
        this.view = view;
        view.snapshots.listen(snapshot -> wake(snapshot.getSpec().volume()));
    }

    @Override
    protected boolean needsPass(Volume volume) {
        return volume.lineage().isPresent();
    }

    @Override
    protected void pass(Volume volume) {
        SnapshotReconciler.authorityOf(Optional.of(volume)).ifPresent(this::remakeMissing);
    }

    /// The Snapshot is read before the Volume, since an order is recorded before its object goes.
    private void remakeMissing(Authority watched) {
        for (Lineage.Snapshot entry : watched.lineage().kept()) {
            String name = entry.name();
            if (!entry.hidden()
                    && view.snapshots.get(name).isEmpty()
                    && !api.snapshotCrdsTerminating()
                    && api.get(Snapshot.class, name).isEmpty()
                    && SnapshotReconciler.authorityOf(api.get(Volume.class, watched.volumeName()))
                            .flatMap(live -> live.lineage().named(name))
                            .isPresent()) {
                api.createIfAbsent(Snapshot.of(name, watched.volumeName()));
            }
        }
    }
}
