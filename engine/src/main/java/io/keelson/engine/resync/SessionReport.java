package io.keelson.engine.resync;

import io.keelson.engine.wire.Contract;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/// One catch-up or rebuild, as its primary sees it. The first report is made when the replica accepts.
///
/// @param session unique within the volume and epoch
/// @param baseKind absent for a catch-up
/// @param deadline how long the session may go without progress
/// @param baseProgress the base is in place for all blocks below this one
/// @param bytesSent the data of the base, or for a catch-up that of the replayed records
/// @param bytesTotal what `bytesSent` will reach
/// @param achievedLsn 0 until completed
/// @param detail why it failed
public record SessionReport(
        String volumeId,
        String replica,
        long epoch,
        long session,
        Contract.Kind kind,
        @Nullable BaseKind baseKind,
        long baseLsn,
        long targetLsn,
        Duration deadline,
        Phase phase,
        long appliedLsn,
        long baseProgress,
        long bytesSent,
        long bytesTotal,
        long achievedLsn,
        String detail) {

    public enum BaseKind {
        FULL_COPY,
        SNAPSHOT,
        DELTA;

        static BaseKind of(Contract.Rebuild rebuild) {
            if (rebuild.delta()) {
                return DELTA;
            }
            return rebuild.snapshots().isEmpty() ? FULL_COPY : SNAPSHOT;
        }
    }

    public enum Phase {
        ACCEPTED,
        RUNNING,
        COMPLETED,
        FAILED
    }
}
