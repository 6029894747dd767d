package io.keelson.engine.fill;

import io.keelson.engine.block.SnapshotRange;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.flow.ReplicationSettings;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.log.ReplicatedLog;
import io.keelson.engine.store.Store;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/// Appends ranges of data as ordinary records, within a window that shrinks while the node has clients to serve.
///
/// Nothing else writes to the volume meanwhile. So its own data says how far the fill has come, on whichever replica
/// becomes primary, and there is no other state to keep.
final class FillWriter {
    private static final Duration REPORT_DELAY = Duration.ofSeconds(1);

    private final ReplicatedLog log;
    private final Store store;
    private final Pacing pacing;
    private final Alarm reportAlarm;
    private final Deque<Appended> uncommitted = new ArrayDeque<>();
    private long uncommittedBytes;
    private Progress committed;
    private Progress reported;

    /// @param endBlock one past the last block that the data reaches
    record Progress(long dataBytes, long endBlock) {}

    private record Appended(long lastLsn, long bytes, long endBlock, Runnable done) {}

    /// @param onChange hears when [#progress] has moved
    FillWriter(ReplicatedLog log, Store store, Pacing pacing, Runnable onChange) {
        this.log = log;
        this.store = store;
        this.pacing = pacing;
        this.committed = new Progress(store.views().dataBytes(), store.views().dataEndBlock());
        this.reported = committed;
        this.reportAlarm = new Alarm(pacing.loop(), () -> {
            reported = committed;
            onChange.run();
        });
    }

    /// What is committed. It trails by a moment, since each change is a write to the API server.
    Progress progress() {
        return reported;
    }

    boolean isAllCommitted() {
        return uncommitted.isEmpty();
    }

    /// @param comingBytes what the caller has asked its source for, and has yet to append
    boolean hasWindow(long comingBytes) {
        ReplicationSettings settings = pacing.settings();
        long windowBytes = pacing.hasActiveClients() ? 2L * settings.frameBytes() : settings.clientWindowBytes();
        return comingBytes + uncommittedBytes < windowBytes;
    }

    /// Returns false, and appends nothing, if too few replicas have room.
    ///
    /// @param range lent
    /// @param done runs once the range is committed, unless it has no data
    boolean append(SnapshotRange range, Runnable done) {
        if (!log.admit()) {
            return false;
        }
        store.geometry().writes(range).forEach(log::append);
        int bytes = range.batch().data().readableBytes();
        if (bytes > 0) {
            uncommitted.addLast(new Appended(store.log().head().lsn(), bytes, range.nextBlock(), done));
            uncommittedBytes += bytes;
        }
        return true;
    }

    void committed() {
        while (!uncommitted.isEmpty() && uncommitted.getFirst().lastLsn <= log.committedLsn()) {
            Appended range = uncommitted.removeFirst();
            uncommittedBytes -= range.bytes;
            committed = new Progress(committed.dataBytes + range.bytes, Math.max(committed.endBlock, range.endBlock));
            reportAlarm.set(REPORT_DELAY);
            range.done.run();
        }
    }

    void stop() {
        reportAlarm.cancel();
    }
}
