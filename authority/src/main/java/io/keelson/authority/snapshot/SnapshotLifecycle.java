package io.keelson.authority.snapshot;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Lineage;
import io.keelson.authority.Lineage.Grant;
import io.keelson.authority.Lineage.Origin;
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

/// Orders snapshots to be taken and dropped, and grants new volumes the ones that they are filled from.
public final class SnapshotLifecycle {
    /// A flush that hangs must not cost the snapshot, which is consistent without it.
    private static final Duration FLUSH_WAIT = Duration.ofSeconds(30);

    private static final int MOST_NAMES_SHOWN = 3;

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
        report.snapshots().stream()
                .filter(held -> volume.lineage().numbered(held.number()).isEmpty())
                .forEach(held -> next.add(unlisted(volume, held)));
        return list(volume, next.stream().sorted(Comparator.comparingLong(Snapshot::number)));
    }

    /// An entry leaves the list only by way of an order to drop it, which a salvage or a late record can outrun. A
    /// number that was never given out means that the authority went back in time, and its snapshot is kept.
    private static Snapshot unlisted(VolumeState volume, Held held) {
        Snapshot found = taken(volume, held, foundName(volume.authority().volumeName(), held.number()), false);
        return held.number() <= volume.lineage().lastNumber() ? found.in(State.DROPPING) : found;
    }

    /// For a snapshot whose own name is unknown, in doubt or taken.
    public static String foundName(String volumeName, long number) {
        return volumeName + "-found-" + number;
    }

    private static Snapshot taken(VolumeState volume, Held held, String name, boolean hidden) {
        return new Snapshot(
                held.number(), name, hidden, State.TAKEN, held.takenMillis(), held.sizeBytes(), volume.epoch());
    }

    /// Lists the snapshots that people ask for.
    public static Decision admitNamed(VolumeState volume) {
        LineageRequest request = volume.request().lineage();
        return admit(
                volume,
                request.wanted().stream().filter(name -> !request.deleted().contains(name)),
                false);
    }

    /// Lists a hidden snapshot for each clone, and each export of the volume as it is now.
    public static Decision admitHidden(VolumeState volume) {
        // A clone that has begun to fill must never go on from a later snapshot.
        Stream<String> clones = readers(volume)
                .filter(reader ->
                        origin(reader).snapshotName() == null && origin(reader).snapshot() == 0)
                .map(Authority::volumeId);
        Stream<String> exports = exports(volume)
                .filter(export -> export.snapshot() == null)
                .map(export -> Transfers.idOf(export.transfer()));
        return admit(volume, Stream.concat(clones, exports), true);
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

    private static Stream<Authority> readers(VolumeState volume) {
        return volume.request().lineage().readers().stream()
                .filter(reader -> reader.lineage().filling().isPresent())
                .filter(reader ->
                        origin(reader).volumeId().equals(volume.authority().volumeId()))
                .sorted(Comparator.comparing(Authority::volumeId));
    }

    private static Origin origin(Authority reader) {
        return reader.lineage().filling().orElseThrow();
    }

    private static Stream<Transfers.Export> exports(VolumeState volume) {
        return volume.request().lineage().transfers().exports().stream();
    }

    public static Decision grant(VolumeState volume) {
        Lineage lineage = volume.lineage();
        Stream<Optional<Grant>> grants = Stream.concat(
                readers(volume).map(reader -> grant(lineage, reader)),
                exports(volume).map(export -> grant(lineage, export)));
        return new Decision.SetLineage(
                lineage.withGrants(grants.flatMap(Optional::stream).toList()));
    }

    private static Optional<Grant> grant(Lineage lineage, Authority reader) {
        Origin origin = origin(reader);
        String name = origin.snapshotName();
        List<String> nodes =
                reader.members().stream().map(Member::node).distinct().sorted().toList();
        return lineage.find(name == null ? reader.volumeId() : name, name == null)
                .filter(entry -> origin.snapshot() == 0 || origin.snapshot() == entry.number())
                .map(entry -> new Grant(reader.volumeId(), reader.volumeName(), entry.number(), nodes));
    }

    private static Optional<Grant> grant(Lineage lineage, Transfers.Export export) {
        String id = Transfers.idOf(export.transfer());
        String name = export.snapshot();
        return lineage.find(name == null ? id : name, name == null)
                .map(entry -> new Grant(id, export.transfer(), entry.number(), List.of()));
    }

    /// Drops those that are deleted or hidden, once no grant names them.
    public static Decision drop(VolumeState volume) {
        Set<String> deleted = volume.request().lineage().deleted();
        List<Long> read =
                volume.lineage().grants().stream().map(Grant::snapshot).toList();
        return enter(
                volume,
                State.DROPPING,
                entry -> (entry.hidden() || deleted.contains(entry.name())) && !read.contains(entry.number()));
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
        List<String> holders = Stream.concat(
                        lineage.kept().stream()
                                .filter(entry -> !entry.hidden())
                                .map(entry -> "snapshot " + entry.name()),
                        lineage.grants().stream()
                                .map(grant -> (grant.forExport() ? "transfer " : "the filling of volume ")
                                        + grant.volumeName()))
                .toList();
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
        return list(
                volume,
                volume.lineage().snapshots().stream().map(entry -> which.test(entry) ? entry.in(state) : entry));
    }

    private static Decision list(VolumeState volume, Stream<Snapshot> entries) {
        return new Decision.SetLineage(volume.lineage().withSnapshots(entries.toList()));
    }
}
