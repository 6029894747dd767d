package io.keelson.operator.claims;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.authority.VolumeHandle;
import io.keelson.crds.Condition;
import io.keelson.crds.Names;
import io.keelson.crds.Snapshot;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Handles;
import io.keelson.kube.objects.Times;
import io.keelson.operator.claims.VolumeSnapshotContent.Problem;
import io.keelson.operator.claims.VolumeSnapshotContent.Status;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.Edits;
import io.keelson.operator.controller.Notices;
import io.keelson.operator.controller.Requeue;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/// Gives each VolumeSnapshotContent of Keelson's a Snapshot.
final class Snapshotter extends Controller<VolumeSnapshotContent> {
    /// A volume that was missing may have come, and no event on a content says so.
    private static final Duration UNREADY_POLL = Duration.ofMinutes(1);

    private static final String BY_SNAPSHOT = "snapshot";

    private final KubernetesClient client;
    private final ClaimView view;
    private final Notices notices;
    private final SharedIndexInformer<VolumeSnapshotContent> contents;

    Snapshotter(
            KubernetesClient client,
            ClaimView view,
            Notices notices,
            SharedIndexInformer<VolumeSnapshotContent> contents,
            Clock clock) {
        super("take and delete volume snapshots", contents, clock);
        this.contents = contents;
        contents.addIndexers(Map.of(BY_SNAPSHOT, content -> List.of(content.snapshotName())));
        this.client = client;
        this.view = view;
        this.notices = notices;
    }

    void snapshotChanged(Snapshot snapshot) {
        contents.getIndexer()
                .byIndex(BY_SNAPSHOT, snapshot.getMetadata().getName())
                .forEach(this::wake);
    }

    /// Each pass makes one change, and that change brings the next pass.
    @Override
    protected Requeue pass(VolumeSnapshotContent content) {
        if (!content.isOurs()) {
            return Requeue.ON_EVENT;
        }
        if (content.released()) {
            release(content);
        } else if (content.getSpec().source().volumeHandle() != null
                && content.statusOrEmpty().snapshotHandle() == null) {
            take(content);
        } else if (Annotations.find(content, VolumeSnapshotContent.BEING_CREATED)
                .isPresent()) {
            Edits.annotate(client, content, VolumeSnapshotContent.BEING_CREATED, null);
        } else {
            Optional<Snapshot> watched = Api.cached(view.snapshots(), content.snapshotName());
            // Only a live read can take readiness back.
            show(content, watched.filter(Snapshot::ready).or(() -> read(content.snapshotName())));
        }
        return content.statusOrEmpty().readyToUse() ? Requeue.ON_EVENT : Requeue.after(UNREADY_POLL);
    }

    private void take(VolumeSnapshotContent content) {
        VolumeHandle handle =
                VolumeHandle.parse(requireNonNull(content.getSpec().source().volumeHandle()));
        Optional<Volume> volume = Handles.read(client, handle);
        if (volume.isEmpty()) {
            fail(content, "No Volume matches " + handle.text() + ", so no snapshot was taken. Delete this one.");
        } else if (Annotations.find(content, VolumeSnapshotContent.BEING_CREATED)
                .isEmpty()) {
            Edits.annotate(client, content, VolumeSnapshotContent.BEING_CREATED, "yes");
        } else if (Edits.isUnchanged(client, content)) {
            Snapshot snapshot = Snapshot.of(content.snapshotName(), handle.name());
            view.filesystemOf(handle.name())
                    .ifPresent(type -> snapshot.getMetadata().setAnnotations(Map.of(Annotations.FILESYSTEM, type)));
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
        return before != null && message.equals(before.message())
                ? before
                : new Problem(message, Times.format(clock.now()));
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
            if (!Edits.isUnchanged(client, content)) {
                return;
            }
            if (!definitionsGoing()) {
                snapshot.ifPresent(found -> Edits.delete(client, found));
            }
        }
        Edits.setFinalizer(client, content, VolumeSnapshotContent.FINALIZER, false);
    }

    /// Deleting a CRD deletes all its objects, which must not pass for a wish to delete snapshots.
    private boolean definitionsGoing() {
        return Stream.of(VolumeSnapshot.class, VolumeSnapshotContent.class)
                .anyMatch(type -> Api.definitionGoing(client, type));
    }

    private Optional<Snapshot> read(String name) {
        return Optional.of(name)
                .filter(Names::isObjectName)
                .map(_ -> client.resources(Snapshot.class).withName(name).get());
    }
}
