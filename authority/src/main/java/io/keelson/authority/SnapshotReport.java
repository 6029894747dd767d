package io.keelson.authority;

import java.util.List;
import java.util.Optional;

/// What a primary says of its volume's snapshots, and of the restore that fills it. All of it is committed.
///
/// @param snapshots every one whose record is committed and whose drop is not, in order of number
/// @param restoredBytes how far the restore has come, out of `totalBytes`; both are 0 where none runs
/// @param filled all of the origin is committed in this volume
public record SnapshotReport(List<Held> snapshots, long restoredBytes, long totalBytes, boolean filled) {
    public SnapshotReport {
        snapshots = List.copyOf(snapshots);
    }

    /// @param takenMillis since 1970
    /// @param sizeBytes the volume's size at that time
    /// @param exclusiveBytes what dropping it would free on each replica
    public record Held(long number, long takenMillis, long sizeBytes, long exclusiveBytes) {}

    public int percentRestored() {
        return totalBytes == 0 ? 0 : (int) (100 * restoredBytes / totalBytes);
    }

    public Optional<Held> held(long number) {
        return snapshots.stream().filter(held -> held.number() == number).findFirst();
    }
}
