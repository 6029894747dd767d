package io.keelson.operator.claims;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNull;

import io.keelson.authority.VolumeHandle;
import io.keelson.crds.Condition;
import io.keelson.crds.Names;
import io.keelson.crds.Snapshot;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.Informer;
import io.keelson.kube.objects.Handles;
import io.keelson.kube.objects.Times;
import io.keelson.operator.claims.VolumeSnapshotContent.Problem;
import io.keelson.operator.claims.VolumeSnapshotContent.Status;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.Notices;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/// Gives each VolumeSnapshotContent of Keelson's a Snapshot.
final class Snapshotter extends Controller<VolumeSnapshotContent> {
    /// A volume that was missing may have come, and no event on a content says so.
    private static final Duration UNREADY_POLL = Duration.ofMinutes(1);

    private final ClaimView view;
    private final Notices notices;
    private final Informer.Index<VolumeSnapshotContent> bySnapshot;

    Snapshotter(ApiClient api, ClaimView view, Notices notices, Informer<VolumeSnapshotContent> contents, Clock clock) {
        super("take and delete volume snapshots", contents, api, clock);
        bySnapshot = contents.index(content -> Optional.of(content.snapshotName()));
        this.view = view;
        this.notices = notices;
    }

    void snapshotChanged(Snapshot snapshot) {
        bySnapshot.get(nameOf(snapshot)).forEach(this::wake);
    }

    @Override
    protected boolean needsPass(VolumeSnapshotContent content) {
        return content.isOurs();
    }

    /// Each pass makes one change, and that change brings the next pass.
    @Override
    protected void pass(VolumeSnapshotContent content) {
        if (content.released()) {
            release(content);
        } else if (content.getSpec().source().volumeHandle() != null
                && content.statusOrEmpty().snapshotHandle() == null) {
            take(content);
        } else if (content.isBeingCreated()) {
            api.annotate(content, VolumeSnapshotContent.BEING_CREATED, null);
        } else {
            Optional<Snapshot> watched = view.snapshots.get(content.snapshotName());
            // Only a live read can take readiness back.
            show(content, watched.filter(Snapshot::ready).or(() -> read(content.snapshotName())));
        }
        requeue(content, content.statusOrEmpty().readyToUse() ? null : UNREADY_POLL);
    }

    private void take(VolumeSnapshotContent content) {
        VolumeHandle handle =
                VolumeHandle.parse(requireNonNull(content.getSpec().source().volumeHandle()));
        Optional<Volume> volume = Handles.read(api.client(), handle);
        if (volume.isEmpty()) {
            fail(content, "No Volume matches " + handle.text() + ", so no snapshot was taken. Delete this one.");
        } else if (!content.isBeingCreated()) {
            api.annotate(content, VolumeSnapshotContent.BEING_CREATED, "yes");
        } else if (api.isUnchanged(content)) {
            Snapshot snapshot = Snapshot.of(content.snapshotName(), handle.name());
            view.filesystemOf(handle.name())
                    .ifPresent(type -> snapshot.getMetadata().setAnnotations(Map.of(Annotations.FILESYSTEM, type)));
            api.createIfAbsent(snapshot);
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
        Problem problem = snapshot.readiness()
                .filter(Condition::needsAttention)
                .map(condition -> problem(content, condition.message()))
                .orElse(null);
        if (taken.takenAt() == null) {
            write(content, new Status(content.statusOrEmpty().snapshotHandle(), snapshot.ready(), null, null, problem));
        } else {
            long nanos = TimeUnit.SECONDS.toNanos(Instant.parse(taken.takenAt()).getEpochSecond());
            write(content, new Status(content.snapshotName(), snapshot.ready(), taken.sizeBytes(), nanos, problem));
        }
    }

    private void fail(VolumeSnapshotContent content, String message) {
        Status before = content.statusOrEmpty();
        Problem problem = problem(content, message);
        var failed = new Status(before.snapshotHandle(), false, before.restoreSize(), before.creationTime(), problem);
        write(content, failed);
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
            api.patchStatus(content, status);
        }
    }

    /// The Snapshot holds itself back while it is being restored, so the content need not wait for it.
    private void release(VolumeSnapshotContent content) {
        if (!content.hasFinalizer(VolumeSnapshotContent.FINALIZER)) {
            return;
        }
        if (Reclaimer.DELETE.equals(content.getSpec().deletionPolicy())) {
            Optional<Snapshot> snapshot = read(content.snapshotName());
            if (!api.isUnchanged(content)) {
                return;
            }
            // Deleting a CRD deletes all its objects, which must not pass for a wish to delete snapshots.
            if (!Api.definitionGoing(api.client(), VolumeSnapshot.class)
                    && !Api.definitionGoing(api.client(), VolumeSnapshotContent.class)) {
                snapshot.ifPresent(api::delete);
            }
        }
        api.setFinalizer(content, VolumeSnapshotContent.FINALIZER, false);
    }

    private Optional<Snapshot> read(String name) {
        return Names.isObjectName(name) ? api.get(Snapshot.class, name) : Optional.empty();
    }
}
