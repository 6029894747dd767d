package io.keelson.engine.wire;

import io.keelson.authority.Position;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.block.SnapshotPlan;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/// What a primary asks of a replica in one session. The envelope gives the epoch and the replica.
///
/// @param session rises with each session of an epoch
/// @param base for a catch-up, the pin; for a rebuild, the position of the frozen view
/// @param deadline how long the session may go without progress
/// @param rebuild absent for a catch-up
public record Contract(
        long session,
        Position base,
        long targetLsn,
        Duration deadline,
        @Nullable Rebuild rebuild) {
    public enum Kind {
        CATCH_UP,
        REBUILD
    }

    /// The view is the session's own, so the session's number names it.
    ///
    /// @param resumed what the primary takes the learner's blocks to be worth
    /// @param reservationBytes the disk space that the learner secures before it accepts
    /// @param copiesInSync the volume with the fewest is rebuilt first
    public record Rebuild(
            boolean delta,
            RebuildProgress resumed,
            SnapshotPlan snapshots,
            long totalBytes,
            long reservationBytes,
            int copiesInSync) {}

    public Kind kind() {
        return rebuild == null ? Kind.CATCH_UP : Kind.REBUILD;
    }
}
