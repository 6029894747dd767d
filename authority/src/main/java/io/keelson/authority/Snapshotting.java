package io.keelson.authority;

import io.keelson.authority.Authority.Attachment;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Lineage.Grant;
import io.keelson.authority.Lineage.Origin;
import io.keelson.authority.Lineage.Snapshot;
import io.keelson.authority.Lineage.State;
import io.keelson.authority.Plan.ConditionType;
import io.keelson.authority.ReplicaReport.Leadership;
import io.keelson.authority.SnapshotReport.Held;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/// Orders snapshots to be taken and dropped, and grants new volumes the ones that they are filled from.
final class Snapshotting {
    /// A flush that hangs must not cost the snapshot, which is consistent without it.
    static final Duration FLUSH_WAIT = Duration.ofSeconds(30);

    private static final int MOST_NAMES_SHOWN = 3;

    private final Pass pass;
    private final Draft draft;
    private final LineageRequest request;

    private Snapshotting(Pass pass) {
        this.pass = pass;
        draft = pass.draft;
        request = pass.request.lineage();
    }

    static void decide(Pass pass) {
        var snapshotting = new Snapshotting(pass);
        pass.leadership().map(Leadership::snapshots).ifPresent(snapshotting::follow);
        snapshotting.admit();
        snapshotting.grant();
        snapshotting.drop();
        snapshotting.endFlushes();
    }

    /// Whether a deleted, detached volume must stay for its snapshots. If so, its live data goes once all are taken.
    static boolean keepDeletedVolume(Pass pass) {
        Lineage lineage = pass.draft.lineage;
        List<Snapshot> kept = lineage.kept();
        if (kept.isEmpty()) {
            return false;
        }
        if (kept.stream().allMatch(entry -> entry.state() == State.TAKEN)) {
            pass.draft.lineage = lineage.discard();
        }
        List<String> holders = Stream.concat(
                        kept.stream().filter(entry -> !entry.hidden()).map(entry -> "snapshot " + entry.name()),
                        lineage.grants().stream()
                                .map(grant -> (grant.forExport() ? "transfer " : "the filling of volume ")
                                        + grant.volumeName()))
                .toList();
        int more = holders.size() - MOST_NAMES_SHOWN;
        String shown = more > 0
                ? String.join(", ", holders.subList(0, MOST_NAMES_SHOWN)) + " and " + more + " more"
                : String.join(", ", holders);
        pass.obstruct(
                ConditionType.ACCEPTED,
                Reason.HAS_SNAPSHOTS.because("The volume is deleted, but its replicas stay for " + shown
                        + ". Its snapshots can still be restored. It goes when they are deleted."));
        return true;
    }

    /// Why a volume cannot have another snapshot now.
    static Optional<Notice> obstacle(Authority authority, boolean hidden) {
        Lineage lineage = authority.lineage();
        String volume = "Volume " + authority.volumeName();
        if (lineage.discarded()) {
            return Optional.of(Reason.SOURCE_MISSING.because(volume + " is deleted, and only its snapshots are left."));
        }
        if (authority.epoch() == 0 || lineage.filling().isPresent()) {
            return Optional.of(Reason.SOURCE_NOT_READY.because(
                    volume + " is still being created or filled. This goes on when it is ready."));
        }
        if (lineage.hasRoom(hidden)) {
            return Optional.empty();
        }
        return Optional.of(Reason.TOO_MANY_SNAPSHOTS.because(
                hidden
                        ? volume + " is read by " + Lineage.MOST_CLONES
                                + " clones and exports, which is the limit. This one waits."
                        : volume + " has " + Lineage.MOST_SNAPSHOTS
                                + " snapshots, which is the limit. This one is not taken until another is deleted."));
    }

    private void follow(SnapshotReport report) {
        var next = new ArrayList<Snapshot>();
        for (Snapshot entry : draft.lineage.snapshots()) {
            Optional<Held> held = report.held(entry.number());
            if (entry.state() == State.WANTED && held.isPresent()) {
                next.add(taken(held.get(), entry.name(), entry.hidden()));
            } else if (entry.state() != State.DROPPING || held.isPresent()) {
                next.add(entry);
            }
        }
        report.snapshots().stream()
                .filter(held -> draft.lineage.numbered(held.number()).isEmpty())
                .map(this::unlisted)
                .forEach(next::add);
        next.sort(Comparator.comparingLong(Snapshot::number));
        draft.lineage = draft.lineage.withSnapshots(next);
    }

    /// An entry leaves the list only by way of an order to drop it, which a salvage or a late record can outrun. A
    /// number that was never given out means that the authority went back in time, and its snapshot is kept.
    private Snapshot unlisted(Held held) {
        Snapshot found = taken(held, foundName(pass.observed.volumeName(), held.number()), false);
        return held.number() <= draft.lineage.lastNumber() ? found.in(State.DROPPING) : found;
    }

    /// For a snapshot whose own name is unknown, in doubt or taken.
    static String foundName(String volumeName, long number) {
        return volumeName + "-found-" + number;
    }

    private Snapshot taken(Held held, String name, boolean hidden) {
        return new Snapshot(
                held.number(), name, hidden, State.TAKEN, held.takenMillis(), held.sizeBytes(), draft.epoch);
    }

    private void admit() {
        request.wanted().stream()
                .filter(name -> !request.deleted().contains(name))
                .forEach(name -> admit(name, false));
        for (Authority reader : readers()) {
            Origin origin = reader.lineage().filling().orElseThrow();
            // A clone that has begun to fill must never go on from a later snapshot.
            if (origin.snapshotName() == null && origin.snapshot() == 0) {
                admit(reader.volumeId(), true);
            }
        }
        request.transfers().exports().stream()
                .filter(export -> export.snapshot() == null)
                .forEach(export -> admit(Transfers.idOf(export.transfer()), true));
    }

    private void admit(String name, boolean hidden) {
        Lineage lineage = draft.lineage;
        if (lineage.find(name, hidden).isEmpty()
                && obstacle(draft.build(), hidden).isEmpty()) {
            var entry = new Snapshot(lineage.lastNumber() + 1, name, hidden, State.FLUSHING, pass.nowMillis, 0, 0);
            draft.lineage = lineage.withSnapshots(Stream.concat(lineage.snapshots().stream(), Stream.of(entry))
                    .toList());
        }
    }

    private List<Authority> readers() {
        return request.readers().stream()
                .filter(reader -> reader.lineage()
                        .filling()
                        .filter(origin -> origin.volumeId().equals(pass.observed.volumeId()))
                        .isPresent())
                .sorted(Comparator.comparing(Authority::volumeId))
                .toList();
    }

    private void grant() {
        draft.lineage = draft.lineage.withGrants(Stream.concat(
                        readers().stream().map(this::grant),
                        request.transfers().exports().stream().map(export -> export.grant(draft.lineage)))
                .flatMap(Optional::stream)
                .toList());
    }

    private Optional<Grant> grant(Authority reader) {
        Origin origin = reader.lineage().filling().orElseThrow();
        String name = origin.snapshotName();
        List<String> nodes =
                reader.members().stream().map(Member::node).distinct().sorted().toList();
        return draft.lineage
                .find(name == null ? reader.volumeId() : name, name == null)
                .filter(entry -> origin.snapshot() == 0 || origin.snapshot() == entry.number())
                .map(entry -> new Grant(reader.volumeId(), reader.volumeName(), entry.number(), nodes));
    }

    private void drop() {
        List<Long> read = draft.lineage.grants().stream().map(Grant::snapshot).toList();
        change(entry -> (entry.hidden() || request.deleted().contains(entry.name())) && !read.contains(entry.number())
                ? entry.in(State.DROPPING)
                : entry);
    }

    /// In order, since a store takes no snapshot with a lower number than one that it has had.
    private void endFlushes() {
        List<Snapshot> due = draft.lineage.in(State.FLUSHING).stream()
                .takeWhile(this::flushOver)
                .toList();
        change(entry -> due.contains(entry) ? entry.in(State.WANTED) : entry);
    }

    private boolean flushOver(Snapshot entry) {
        Attachment attachment = draft.attachment;
        if (attachment == null || entry.number() <= request.flushedThrough()) {
            return true;
        }
        if (pass.alive(attachment.node()) && !pass.pauseOver(entry.timeMillis(), FLUSH_WAIT)) {
            return false;
        }
        pass.events.add(Reason.NOT_FLUSHED.because(attachment.node() + " did not flush the filesystem for "
                + (entry.hidden() ? "a clone or an export" : "snapshot " + entry.name())
                + ". It holds what a power cut would have left: all that was synced."));
        return true;
    }

    private void change(UnaryOperator<Snapshot> change) {
        draft.lineage = draft.lineage.withSnapshots(
                draft.lineage.snapshots().stream().map(change).toList());
    }
}
