package io.keelson.authority.snapshot;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Primary;
import io.keelson.authority.Lineage.Snapshot;
import io.keelson.authority.Lineage.State;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.ReplicaReport.Leadership;
import io.keelson.authority.SnapshotReport;
import io.keelson.authority.SnapshotReport.Held;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// How one snapshot that a person asked for is doing.
///
/// @param entry absent unless its volume lists it
/// @param exclusiveBytes what deleting it would free on each replica; absent while no primary says
public record SnapshotReadiness(
        Notice notice, @Nullable Snapshot entry, @Nullable Long exclusiveBytes) {
    /// A snapshot as its own resource knows it, which may have come back from a backup.
    ///
    /// @param volumeId absent until a volume has listed it, under `number`
    public record Subject(
            String name, String volumeName, @Nullable String volumeId, long number) {
        /// The entry that stands for it. A later snapshot or volume with the same name is not it.
        public Optional<Snapshot> entryIn(Authority authority) {
            Optional<Snapshot> named = authority.lineage().named(name);
            return named.filter(_ -> volumeName.equals(authority.volumeName()))
                    .filter(entry ->
                            volumeId == null || (volumeId.equals(authority.volumeId()) && number == entry.number()));
        }
    }

    /// Absent if the volume is about to list it.
    ///
    /// @param authority of the volume that now has the name, if that has one and is not going
    public static Optional<SnapshotReadiness> of(
            Subject subject, @Nullable Authority authority, List<ReplicaReport> reports) {
        Optional<Snapshot> entry = Optional.ofNullable(authority).flatMap(subject::entryIn);
        if (authority != null && entry.isPresent()) {
            return Optional.of(listed(entry.get(), authority, reports));
        }
        String volumeName = subject.volumeName();
        Optional<Notice> why;
        if (subject.volumeId() != null) {
            why = Optional.of(Reason.SNAPSHOT_LOST.because("Volume " + volumeName
                    + " no longer lists this snapshot. If the Volume or its status was lost, restore it. Otherwise"
                    + " delete this snapshot: it is never taken again."));
        } else if (authority == null) {
            why = Optional.of(Reason.SOURCE_MISSING.because("Volume " + volumeName
                    + " does not exist, or has no data yet. If the name is wrong, delete this snapshot and make it"
                    + " again."));
        } else {
            why = authority.snapshotObstacle(false);
        }
        return why.map(notice -> new SnapshotReadiness(notice, null, null));
    }

    /// What the named primary last said in this epoch.
    public static Optional<SnapshotReport> report(Authority authority, List<ReplicaReport> reports) {
        Primary primary = authority.primary();
        return reports.stream()
                .filter(report -> report.volumeId().equals(authority.volumeId()))
                .filter(report -> primary != null && primary.replica().equals(report.replica()))
                .findFirst()
                .map(ReplicaReport::leadership)
                .filter(leadership -> leadership.epoch() == authority.epoch())
                .map(Leadership::snapshots);
    }

    private static SnapshotReadiness listed(Snapshot entry, Authority authority, List<ReplicaReport> reports) {
        if (entry.state() != State.TAKEN) {
            String awaited = entry.state() == State.FLUSHING
                    ? "the filesystem to be flushed"
                    : "volume " + authority.volumeName() + " to commit it, which takes a write quorum";
            return new SnapshotReadiness(Reason.TAKING.because("Waiting for " + awaited + "."), entry, null);
        }
        Optional<SnapshotReport> report = report(authority, reports);
        Optional<Held> held = report.flatMap(said -> said.held(entry.number()));
        // A report of the epoch that it was taken in may be older than it is.
        Notice notice = report.isPresent() && held.isEmpty() && authority.epoch() > entry.epoch()
                ? Reason.SNAPSHOT_LOST.because("Volume " + authority.volumeName()
                        + " was salvaged from a replica that lacks this snapshot. Delete it.")
                : Reason.TAKEN.because("The snapshot can be restored.");
        return new SnapshotReadiness(
                notice, entry, held.map(Held::exclusiveBytes).orElse(null));
    }

    public boolean ready() {
        return notice.reason() == Reason.TAKEN;
    }
}
