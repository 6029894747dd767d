package io.keelson.authority.snapshot;

import io.keelson.authority.Lineage;
import io.keelson.authority.Lineage.Grant;
import io.keelson.authority.Lineage.Snapshot;
import io.keelson.authority.Lineage.State;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport.Leadership;
import io.keelson.authority.SnapshotReport;
import io.keelson.authority.SnapshotReport.Held;
import io.keelson.authority.Transfers;
import io.keelson.authority.plan.LineageRequest;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.Decision.Wait;
import io.keelson.authority.step.Step;
import io.keelson.authority.step.VolumeState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Orders snapshots to be taken and dropped, and grants new volumes the ones that they are filled from.
public final class SnapshotLifecycle {
    /// A flush that hangs must not cost the snapshot, which is consistent without it.
    private static final Duration FLUSH_WAIT = Duration.ofSeconds(30);

    private static final int MOST_NAMES_SHOWN = 3;

    /// A new volume or an export, which needs a grant.
    ///
    /// @param snapshotName absent if it reads a hidden snapshot, which is named after its ID
    /// @param number that of the snapshot which it has begun to read; else 0
    private record Reader(String id, String name, @Nullable String snapshotName, long number, List<String> nodes) {
        Optional<Grant> grant(Lineage lineage) {
            return lineage.find(snapshotName == null ? id : snapshotName, snapshotName == null)
                    .filter(entry -> number == 0 || number == entry.number())
                    .map(entry -> new Grant(id, name, entry.number(), nodes));
        }
    }

    private SnapshotLifecycle() {}

    /// Takes in what the primary has committed.
    public static Decision followPrimary(VolumeState volume) {
        SnapshotReport report = volume.leadership().map(Leadership::snapshots).orElse(null);
        if (report == null) {
            return Decision.none();
        }
        var next = new ArrayList<Snapshot>();
        for (Snapshot entry : volume.lineage().snapshots()) {
            Optional<Held> held = report.held(entry.number());
            if (entry.state() == State.WANTED && held.isPresent()) {
                next.add(taken(volume, held.get(), entry.name(), entry.hidden()));
            } else if (entry.state() != State.DROPPING || held.isPresent()) {
                next.add(entry);
            }
        }
        report.held().stream()
                .filter(held -> volume.lineage().numbered(held.number()).isEmpty())
                .forEach(held -> next.add(unlisted(volume, held)));
        return list(volume, next.stream().sorted(Comparator.comparingLong(Snapshot::number)));
    }

    /// An entry leaves the list only by way of an order to drop it, which a salvage or a late record can outrun. A
    /// number that was never given out means that the authority went back in time, and its snapshot is kept.
    private static Snapshot unlisted(VolumeState volume, Held held) {
        Snapshot found =
                taken(volume, held, "", false).foundIn(volume.authority().volumeName());
        return held.number() <= volume.lineage().lastNumber() ? found.in(State.DROPPING) : found;
    }

    private static Snapshot taken(VolumeState volume, Held held, String name, boolean hidden) {
        return new Snapshot(
                held.number(), name, hidden, State.TAKEN, held.takenMillis(), held.sizeBytes(), volume.epoch());
    }

    /// Lists the snapshots that people ask for.
    public static Decision admitNamed(VolumeState volume) {
        LineageRequest request = volume.request().lineage();
        Stream<String> wanted =
                request.wanted().stream().filter(name -> !request.deleted().contains(name));
        return admit(volume, wanted, false);
    }

    /// Lists a hidden snapshot for each clone, and each export of the volume as it is now.
    public static Decision admitHidden(VolumeState volume) {
        // A clone that has begun to fill must never go on from a later snapshot.
        Stream<Reader> unserved = readers(volume).filter(reader -> reader.snapshotName == null && reader.number == 0);
        return admit(volume, unserved.map(Reader::id), true);
    }

    private static Decision admit(VolumeState before, Stream<String> names, boolean hidden) {
        return Step.forEach(before, names.toList(), (volume, name) -> {
            Lineage lineage = volume.lineage();
            if (lineage.find(name, hidden).isPresent()
                    || volume.authority().snapshotObstacle(hidden).isPresent()) {
                return Decision.none();
            }
            var entry = new Snapshot(lineage.lastNumber() + 1, name, hidden, State.FLUSHING, volume.nowMillis(), 0, 0);
            return list(volume, Stream.concat(lineage.snapshots().stream(), Stream.of(entry)));
        });
    }

    private static Stream<Reader> readers(VolumeState volume) {
        LineageRequest request = volume.request().lineage();
        Stream<Reader> volumes = request.readers().stream()
                .flatMap(other -> other.lineage().filling().stream()
                        .filter(origin -> origin.volumeId().equals(volume.volumeId()))
                        .map(origin -> new Reader(
                                other.volumeId(),
                                other.volumeName(),
                                origin.snapshotName(),
                                origin.snapshot(),
                                other.nodes())))
                .sorted(Comparator.comparing(Reader::id));
        Stream<Reader> exports = request.transfers().exports().stream()
                .map(export -> new Reader(
                        Transfers.idOf(export.transfer()), export.transfer(), export.snapshot(), 0, List.of()));
        return Stream.concat(volumes, exports);
    }

    public static Decision grant(VolumeState volume) {
        Lineage lineage = volume.lineage();
        Stream<Grant> grants = readers(volume).flatMap(reader -> reader.grant(lineage).stream());
        return new Decision.SetLineage(lineage.withGrants(grants.toList()));
    }

    /// Drops those that are deleted or hidden, once no grant names them.
    public static Decision drop(VolumeState volume) {
        Set<String> deleted = volume.request().lineage().deleted();
        List<Long> read =
                volume.lineage().grants().stream().map(Grant::snapshot).toList();
        Predicate<Snapshot> unwanted = entry -> entry.hidden() || deleted.contains(entry.name());
        return enter(volume, State.DROPPING, unwanted.and(entry -> !read.contains(entry.number())));
    }

    /// In order, since a store takes no snapshot with a lower number than one that it has had.
    public static Decision endFlushes(VolumeState volume) {
        Snapshot entry =
                volume.lineage().in(State.FLUSHING).stream().findFirst().orElse(null);
        if (entry == null) {
            return Decision.none();
        }
        Decision wanted = enter(volume, State.WANTED, entry::equals);
        Supplier<Decision> goOn = () -> wanted.and(endFlushes(volume.after(wanted)));
        String node = volume.attachedNode().orElse(null);
        if (node == null || entry.number() <= volume.request().lineage().flushedThrough()) {
            return goOn.get();
        }
        String news = node + " did not flush the filesystem for "
                + (entry.hidden() ? "a clone or an export" : "snapshot " + entry.name())
                + ". It holds what a power cut would have left: all that was synced.";
        Wait flush = volume.alive(node) ? volume.pause(entry.timeMillis(), FLUSH_WAIT) : new Wait(0);
        return flush.then(() -> Decision.event(Reason.NOT_FLUSHED, news).and(goOn.get()));
    }

    /// A deleted, detached volume stays for its snapshots. Its live data goes once all of them are taken.
    public static Decision keepDeletedVolume(VolumeState volume) {
        if (!volume.request().deleting() || volume.attachedNode().isPresent()) {
            return Decision.none();
        }
        Lineage lineage = volume.lineage();
        Stream<String> named =
                lineage.kept().stream().filter(entry -> !entry.hidden()).map(entry -> "snapshot " + entry.name());
        Stream<String> readers = lineage.grants().stream()
                .map(grant -> (grant.forExport() ? "transfer " : "the filling of volume ") + grant.volumeName());
        List<String> holders = Stream.concat(named, readers).toList();
        int more = holders.size() - MOST_NAMES_SHOWN;
        String shown = more > 0
                ? String.join(", ", holders.subList(0, MOST_NAMES_SHOWN)) + " and " + more + " more"
                : String.join(", ", holders);
        String why = "The volume is deleted, but its replicas stay for " + shown
                + ". Its snapshots can still be restored. It goes when they are deleted.";
        boolean allTaken = lineage.kept().stream().allMatch(entry -> entry.state() == State.TAKEN);
        return new Decision.SetLineage(allTaken ? lineage.discard() : lineage)
                .and(Decision.refuse(Reason.HAS_SNAPSHOTS, why));
    }

    private static Decision enter(VolumeState volume, State state, Predicate<Snapshot> which) {
        List<Snapshot> entries = volume.lineage().snapshots();
        return list(volume, entries.stream().map(entry -> which.test(entry) ? entry.in(state) : entry));
    }

    private static Decision list(VolumeState volume, Stream<Snapshot> entries) {
        return new Decision.SetLineage(volume.lineage().withSnapshots(entries.toList()));
    }
}
