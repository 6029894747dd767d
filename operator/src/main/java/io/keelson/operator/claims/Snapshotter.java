package io.keelson.operator.claims;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.crds.Condition;
import io.keelson.crds.Names;
import io.keelson.crds.Snapshot;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.WorkQueue;
import io.keelson.kube.objects.Handle;
import io.keelson.kube.objects.Times;
import io.keelson.operator.claims.VolumeSnapshotContent.Problem;
import io.keelson.operator.claims.VolumeSnapshotContent.Status;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Gives each VolumeSnapshotContent of Keelson's a Snapshot. Its CRD belongs to the cluster, and may come and go.
final class Snapshotter {
    private static final Logger LOG = LoggerFactory.getLogger(Snapshotter.class);
    private static final String BY_SNAPSHOT = "snapshot";

    private final KubernetesClient client;
    private final ClaimView view;
    private final Notices notices;
    private final WorkQueue<String> outbox = new WorkQueue<>("take and delete volume snapshots", 4, this::pass);
    private volatile @Nullable SharedIndexInformer<VolumeSnapshotContent> contents;

    Snapshotter(KubernetesClient client, ClaimView view, Notices notices) {
        this.client = client;
        this.view = view;
        this.notices = notices;
    }

    /// Watches the contents for as long as their CRD exists.
    void followDefinition() {
        SharedIndexInformer<VolumeSnapshotContent> running = contents;
        boolean defined = definition(VolumeSnapshotContent.class).isPresent();
        if (defined && running == null) {
            var informer = Api.informer(client.resources(VolumeSnapshotContent.class));
            informer.addIndexers(Map.of(BY_SNAPSHOT, content -> List.of(content.snapshotName())));
            Api.listen(
                    informer,
                    (_, content) -> outbox.changed(content.getMetadata().getName()),
                    _ -> {});
            contents = informer;
            informer.start();
            LOG.info("The cluster has VolumeSnapshots");
        } else if (!defined && running != null) {
            contents = null;
            running.close();
        }
    }

    void snapshotChanged(Snapshot snapshot) {
        Optional.ofNullable(contents)
                .ifPresent(informer -> informer.getIndexer()
                        .indexKeys(BY_SNAPSHOT, snapshot.getMetadata().getName())
                        .forEach(outbox::changed));
    }

    /// A volume that was missing may have come, and no event on a content says so.
    void retryUnready() {
        Stream.ofNullable(contents)
                .flatMap(informer -> informer.getStore().list().stream())
                .filter(content -> !content.statusOrEmpty().readyToUse())
                .forEach(content -> outbox.changed(content.getMetadata().getName()));
    }

    /// Each pass makes one change, and that change brings the next pass.
    private void pass(String name) {
        VolumeSnapshotContent content = Optional.ofNullable(contents)
                .flatMap(informer -> ClaimView.find(informer, name))
                .filter(VolumeSnapshotContent::isOurs)
                .orElse(null);
        if (content == null) {
            return;
        }
        if (content.released()) {
            release(content);
        } else if (content.getSpec().source().volumeHandle() != null
                && content.statusOrEmpty().snapshotHandle() == null) {
            take(content);
        } else if (Marks.annotation(content, VolumeSnapshotContent.BEING_CREATED)
                .isPresent()) {
            Marks.annotate(client, content, VolumeSnapshotContent.BEING_CREATED, null);
        } else {
            Optional<Snapshot> watched = ClaimView.find(view.snapshots, content.snapshotName());
            // Only a live read can take readiness back.
            show(content, watched.filter(Snapshot::ready).or(() -> read(content.snapshotName())));
        }
    }

    private void take(VolumeSnapshotContent content) {
        Handle handle = Handle.parse(requireNonNull(content.getSpec().source().volumeHandle()));
        Optional<Volume> volume = handle.read(client);
        if (volume.isEmpty()) {
            fail(content, "No Volume matches " + handle.text() + ", so no snapshot was taken. Delete this one.");
        } else if (Marks.annotation(content, VolumeSnapshotContent.BEING_CREATED)
                .isEmpty()) {
            Marks.annotate(client, content, VolumeSnapshotContent.BEING_CREATED, "yes");
        } else if (Marks.isUnchanged(client, content)) {
            Snapshot snapshot = Snapshot.of(content.snapshotName(), handle.name());
            view.filesystemOf(handle.name())
                    .ifPresent(type -> snapshot.getMetadata().setAnnotations(Map.of(Marks.FILESYSTEM, type)));
            Api.unlessRaceLost(client.resource(snapshot)::create);
            show(content, read(content.snapshotName()));
        }
    }

    /// The handle appears only once the snapshot is cut, since backup tools take it as leave to write again.
    private void show(VolumeSnapshotContent content, Optional<Snapshot> found) {
        if (found.isEmpty()) {
            fail(content, "There is no Snapshot '" + content.snapshotName() + "'. See: kubectl get ksnap");
            return;
        }
        Snapshot snapshot = found.get();
        Snapshot.Status taken = snapshot.statusOrEmpty();
        Optional<Instant> time = Optional.ofNullable(taken.takenAt()).map(Instant::parse);
        write(
                content,
                new Status(
                        time.isPresent()
                                ? content.snapshotName()
                                : content.statusOrEmpty().snapshotHandle(),
                        snapshot.ready(),
                        time.isPresent() ? taken.sizeBytes() : null,
                        time.map(at -> TimeUnit.SECONDS.toNanos(at.getEpochSecond()))
                                .orElse(null),
                        snapshot.readiness()
                                .filter(Condition::needsAttention)
                                .map(condition -> problem(content, condition.message()))
                                .orElse(null)));
    }

    private void fail(VolumeSnapshotContent content, String message) {
        Status before = content.statusOrEmpty();
        write(
                content,
                new Status(
                        before.snapshotHandle(),
                        false,
                        before.restoreSize(),
                        before.creationTime(),
                        problem(content, message)));
    }

    /// Keeps the time of the same problem, so that saying it again changes nothing.
    private Problem problem(VolumeSnapshotContent content, String message) {
        notices.warn(content, "SnapshotCreationFailed", message);
        Problem before = content.statusOrEmpty().error();
        return before != null && message.equals(before.message()) ? before : new Problem(message, Times.now());
    }

    private void write(VolumeSnapshotContent content, Status status) {
        if (!status.equals(content.getStatus())) {
            Api.mergeStatusIfUnchanged(client, content, status);
        }
    }

    /// The Snapshot holds itself back while it is being restored, so the content need not wait for it.
    private void release(VolumeSnapshotContent content) {
        if (!content.hasFinalizer(VolumeSnapshotContent.FINALIZER)) {
            return;
        }
        if (Reclaimer.DELETE.equals(content.getSpec().deletionPolicy())) {
            Optional<Snapshot> snapshot = read(content.snapshotName());
            if (!Marks.isUnchanged(client, content)) {
                return;
            }
            if (!definitionsGoing()) {
                snapshot.ifPresent(found -> Marks.delete(client, found));
            }
        }
        Marks.setFinalizer(client, content, VolumeSnapshotContent.FINALIZER, false);
    }

    /// Deleting a CRD deletes all its objects, which must not pass for a wish to delete snapshots.
    private boolean definitionsGoing() {
        return Stream.of(VolumeSnapshot.class, VolumeSnapshotContent.class)
                .anyMatch(type -> definition(type)
                        .filter(found -> !found.isMarkedForDeletion())
                        .isEmpty());
    }

    private Optional<CustomResourceDefinition> definition(Class<? extends HasMetadata> type) {
        return Optional.ofNullable(client.apiextensions()
                .v1()
                .customResourceDefinitions()
                .withName(HasMetadata.getFullResourceName(type))
                .get());
    }

    private Optional<Snapshot> read(String name) {
        return Optional.of(name)
                .filter(Names::isObjectName)
                .map(_ -> client.resources(Snapshot.class).withName(name).get());
    }
}
