package io.keelson.authority;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// What a primary says of its volume's snapshots, and of the restore that fills it. All of it is committed.
///
/// @param snapshots every one whose record is committed and whose drop is not, in order of number
/// @param restoredBytes how far the restore has come, out of `totalBytes`; both are 0 where none runs
/// @param filled all of the origin is committed in this volume
/// @param filledLsn a record of this epoch, up to which the log has all of it; 0 once the authority says `filled`,
///     and from an agent that does not say
/// @param standstill why the restore gets nowhere, in words for a person
public record SnapshotReport(
        List<Held> snapshots,
        long restoredBytes,
        long totalBytes,
        boolean filled,
        long filledLsn,
        @Nullable String standstill) {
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
