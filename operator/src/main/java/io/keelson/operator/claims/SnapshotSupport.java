package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.javaoperatorsdk.operator.Operator;
import io.keelson.kube.Api;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import io.keelson.operator.controller.ControllerManager;
import io.keelson.operator.controller.Notices;
import io.keelson.operator.controller.Requeue;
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

    /// The operator may read this CRD, but not watch it.
    private static final Duration POLL = Duration.ofSeconds(2);

    private final KubernetesClient client;
    private final ClaimView view;
    private final Notices notices;
    private final ControllerManager manager;
    private @Nullable SharedIndexInformer<VolumeSnapshotContent> contents;
    private CompletableFuture<Void> listed = new CompletableFuture<>();
    private volatile @Nullable Running running;

    private record Running(Snapshotter snapshotter, Operator operator) {}

    public SnapshotSupport(
            KubernetesClient client, ClaimView view, Notices notices, ControllerManager manager, Clock clock) {
        super("look for the CRDs of volume snapshots", clock);
        this.client = client;
        this.view = view;
        this.notices = notices;
        this.manager = manager;
    }

    @Override
    protected void watch() {
        Api.listen(
                view.snapshots(),
                snapshot -> Optional.ofNullable(running)
                        .ifPresent(found -> found.snapshotter().snapshotChanged(snapshot)));
    }

    @Override
    protected Requeue round() {
        if (!isDefined()) {
            stop();
        } else if (contents == null) {
            contents = Api.informer(client.resources(VolumeSnapshotContent.class));
            listed = contents.start().toCompletableFuture();
            var _ = listed.thenRun(this::wake);
            LOG.info("The cluster has VolumeSnapshots");
        } else if (running == null && listed.isDone()) {
            var snapshotter = new Snapshotter(client, view, notices, contents, clock);
            running = new Running(snapshotter, manager.start(snapshotter));
            // A Snapshot may have changed between its content's first pass and now.
            view.snapshots().getStore().list().forEach(snapshotter::snapshotChanged);
        }
        return Requeue.after(POLL);
    }

    private boolean isDefined() {
        String name = HasMetadata.getFullResourceName(VolumeSnapshotContent.class);
        return client.apiextensions()
                        .v1()
                        .customResourceDefinitions()
                        .withName(name)
                        .get()
                != null;
    }

    private void stop() {
        Optional.ofNullable(running).ifPresent(found -> found.operator().stop());
        Optional.ofNullable(contents).ifPresent(SharedIndexInformer::close);
        running = null;
        contents = null;
    }
}
