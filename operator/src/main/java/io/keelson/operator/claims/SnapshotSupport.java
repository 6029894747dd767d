package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.javaoperatorsdk.operator.Operator;
import io.keelson.kube.Informer;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import io.keelson.operator.controller.ControllerManager;
import io.keelson.operator.controller.Notices;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Runs a [Snapshotter] for as long as the CRD of VolumeSnapshotContents exists. That belongs to the cluster, and may
/// come and go.
public final class SnapshotSupport extends ClusterController {
    private static final Logger LOG = LoggerFactory.getLogger(SnapshotSupport.class);

    private static final String CRD = HasMetadata.getFullResourceName(VolumeSnapshotContent.class);

    /// The operator may read this CRD, but not watch it.
    private static final Duration POLL = Duration.ofSeconds(2);

    private final ClaimView view;
    private final Notices notices;
    private final ControllerManager manager;
    private @Nullable Informer<VolumeSnapshotContent> contents;
    private CompletableFuture<Void> listed = new CompletableFuture<>();
    private volatile @Nullable Running running;

    private record Running(Snapshotter snapshotter, Operator operator) {}

    public SnapshotSupport(ApiClient api, ClaimView view, Notices notices, ControllerManager manager, Clock clock) {
        super("look for the CRDs of volume snapshots", api, clock);
        this.view = view;
        this.notices = notices;
        this.manager = manager;
        view.snapshots.listen(snapshot -> Optional.ofNullable(running)
                .ifPresent(found -> found.snapshotter().snapshotChanged(snapshot)));
    }

    @Override
    protected void round() {
        if (api.get(CustomResourceDefinition.class, CRD).isEmpty()) {
            stop();
        } else if (contents == null) {
            contents = Informer.of(api.client().resources(VolumeSnapshotContent.class));
            listed = contents.start();
            var _ = listed.thenRun(this::wake);
            LOG.info("The cluster has VolumeSnapshots");
        } else if (running == null && listed.isDone()) {
            var snapshotter = new Snapshotter(api, view, notices, contents, clock);
            running = new Running(snapshotter, manager.start(snapshotter));
            // A Snapshot may have changed between its content's first pass and now.
            view.snapshots.list().forEach(snapshotter::snapshotChanged);
        }
        repeatAfter(POLL);
    }

    private void stop() {
        Optional.ofNullable(running).ifPresent(found -> found.operator().stop());
        Optional.ofNullable(contents).ifPresent(found -> found.shared().close());
        running = null;
        contents = null;
    }
}
