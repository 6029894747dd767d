package io.keelson.operator.volume;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Notice;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.plan.Sightings;
import io.keelson.authority.snapshot.SnapshotReadiness;
import io.keelson.crds.Condition;
import io.keelson.crds.Names;
import io.keelson.crds.Snapshot;
import io.keelson.crds.Volume;
import io.keelson.crds.Words;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Sizes;
import io.keelson.kube.objects.Times;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.Events;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/// Keeps each Snapshot true to its volume's authority. It runs apart from the volume's own pass, which 256
/// writes must not delay, and orders nothing.
public final class SnapshotReconciler extends Controller<Snapshot> {
    /// Longer than a request may take, so a pass that read a new Snapshot before its deletion has written by then.
    private static final Duration LISTING_TIME = Duration.ofSeconds(6);

    private final ClusterView view;
    private final Supplier<List<Snapshot>> deleting;
    private final Events events;
    private final Sightings<String> deletions = new Sightings<>(clock::nanos);

    public SnapshotReconciler(ApiClient api, ClusterView view, Events events, Clock clock) {
        super("update snapshots", view.snapshots, api, clock);
        this.view = view;
        this.events = events;
        deleting = primaries.subset(Snapshot::isMarkedForDeletion);
        view.replicas.listen(replica -> wakeSnapshotsOf(replica.getSpec().volume()));
        view.volumes.listen(volume -> wakeSnapshotsOf(nameOf(volume)));
    }

    private void wakeSnapshotsOf(String volume) {
        view.snapshotsByVolume.get(volume).forEach(this::wake);
    }

    /// No event says that a CRD is going, so a deleted Snapshot is looked at again and again.
    @Override
    protected void pass(Snapshot snapshot) {
        String volume = snapshot.getSpec().volume();
        Optional<Authority> authority = authorityOf(view.volumes.get(volume));
        Api.unlessRaceLost(() -> {
            if (snapshot.isMarkedForDeletion()) {
                finish(snapshot, authority);
            } else if (!adopt(snapshot)) {
                show(snapshot, authority, view.reportsOf(volume));
            }
        });
        pollIf(snapshot, snapshot.isMarkedForDeletion() && snapshot.hasFinalizer(Names.FINALIZER));
    }

    static Optional<Authority> authorityOf(Optional<Volume> volume) {
        return volume.filter(found -> !found.released()).flatMap(Volume::authority);
    }

    private Optional<Volume> liveVolume(Snapshot snapshot) {
        return api.get(Volume.class, snapshot.getSpec().volume());
    }

    /// Returns whether the Snapshot lacked its label or finalizer.
    private boolean adopt(Snapshot snapshot) {
        String volume = snapshot.getSpec().volume();
        if (snapshot.hasFinalizer(Names.FINALIZER)
                && volume.equals(snapshot.getMetadata().getLabels().get(Names.VOLUME_LABEL))) {
            return false;
        }
        var finalizers = new LinkedHashSet<>(snapshot.getFinalizers());
        finalizers.add(Names.FINALIZER);
        api.patchMetadata(snapshot, Map.of("finalizers", finalizers, "labels", Map.of(Names.VOLUME_LABEL, volume)));
        return true;
    }

    private void show(Snapshot snapshot, Optional<Authority> watched, List<ReplicaReport> reports) {
        Optional<Snapshot.Status> status = status(snapshot, watched, reports, clock.now());
        if (status.isEmpty() || status.get().equals(snapshot.getStatus())) {
            return;
        }
        Condition condition = status.get().conditions().getFirst();
        // Another operator may be ahead of this one's watch, and bad news must not be a stale read's.
        if (condition.needsAttention() || (snapshot.ready() && !condition.holds())) {
            status = status(snapshot, authorityOf(liveVolume(snapshot)), reports, clock.now());
        }
        status.filter(next -> !next.equals(snapshot.getStatus())).ifPresent(next -> write(snapshot, next));
    }

    private static Optional<Snapshot.Status> status(
            Snapshot snapshot, Optional<Authority> authority, List<ReplicaReport> reports, Instant now) {
        return SnapshotReadiness.of(snapshot.subject(), authority.orElse(null), reports)
                .map(readiness -> status(snapshot.statusOrEmpty(), readiness, authority, now));
    }

    private static Snapshot.Status status(
            Snapshot.Status before, SnapshotReadiness readiness, Optional<Authority> authority, Instant now) {
        Lineage.Snapshot entry = readiness.entry();
        String volumeId =
                entry == null ? before.volumeId() : authority.orElseThrow().volumeId();
        long number = entry == null ? before.number() : entry.number();
        Notice notice = readiness.notice();
        var ready = Condition.of(
                Condition.READY, readiness.ready(), Words.camelCase(notice.reason()), notice.message(), now);
        List<Condition> conditions = List.of(ready.following(before.conditions()));
        if (entry == null || !readiness.ready()) {
            return new Snapshot.Status(
                    volumeId, number, before.takenAt(), before.sizeBytes(), before.size(), 0, null, conditions);
        }
        long freesBytes = Optional.ofNullable(readiness.exclusiveBytes()).orElse(before.freesBytes());
        String takenAt = Times.format(Instant.ofEpochMilli(entry.timeMillis()));
        String size = Sizes.format(entry.sizeBytes());
        String frees = Sizes.format(freesBytes);
        return new Snapshot.Status(volumeId, number, takenAt, entry.sizeBytes(), size, freesBytes, frees, conditions);
    }

    private void write(Snapshot snapshot, Snapshot.Status status) {
        api.patchStatus(snapshot, status);
        Events.newObstacles(snapshot.statusOrEmpty().conditions(), status.conditions())
                .forEach(condition -> events.raise(snapshot, true, condition.reason(), condition.message()));
    }

    /// A deleted Snapshot goes once the order to drop it is in the authority, or with its CRD and without an order.
    private void finish(Snapshot snapshot, Optional<Authority> watched) {
        if (!snapshot.hasFinalizer(Names.FINALIZER)) {
            return;
        }
        boolean awaitsOrder = (watched.isPresent() && mayYetBeListed(snapshot))
                || lists(watched, snapshot)
                || mayList(liveVolume(snapshot), snapshot);
        if (!awaitsOrder || api.snapshotCrdsTerminating()) {
            api.setFinalizer(snapshot, Names.FINALIZER, false);
        } else {
            watched.ifPresent(authority -> explainDelay(snapshot, authority));
        }
    }

    private static boolean lists(Optional<Authority> authority, Snapshot snapshot) {
        return authority.flatMap(found -> snapshot.subject().entryIn(found)).isPresent();
    }

    /// The authority that its stores give back would bring the snapshot back too.
    private static boolean mayList(Optional<Volume> volume, Snapshot snapshot) {
        if (volume.filter(Volume::recovering).isEmpty()) {
            return lists(authorityOf(volume), snapshot);
        }
        String id = snapshot.statusOrEmpty().volumeId();
        return id != null && volume.flatMap(Volume::soughtId).equals(Optional.of(id));
    }

    private synchronized boolean mayYetBeListed(Snapshot snapshot) {
        deletions.observe(
                deleting.get().stream().map(each -> each.getMetadata().getUid()).toList());
        return snapshot.readiness().isEmpty()
                && !deletions.hasLasted(snapshot.getMetadata().getUid(), LISTING_TIME);
    }

    private void explainDelay(Snapshot snapshot, Authority authority) {
        List<String> readers = snapshot.subject().entryIn(authority).stream()
                .flatMap(entry ->
                        authority.lineage().grants().stream().filter(grant -> grant.snapshot() == entry.number()))
                .map(grant -> (grant.forExport() ? "transfer " : "") + grant.volumeName())
                .toList();
        if (readers.isEmpty()) {
            return;
        }
        String message =
                "The snapshot is deleted, and stays until these volumes or exports have read it or are deleted: "
                        + String.join(", ", readers) + ".";
        List<Condition> before = snapshot.statusOrEmpty().conditions();
        var stillRead = Condition.of(Condition.READY, false, "StillRead", message, clock.now());
        List<Condition> conditions = List.of(stillRead.following(before));
        if (!conditions.equals(before)) {
            api.patchStatus(snapshot, Map.of("conditions", conditions));
        }
    }
}
