package io.keelson.engine.store;

import io.keelson.authority.Position;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.History;
import io.keelson.engine.block.RecoveryPoints;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.store.checkpoint.Applier;
import io.keelson.engine.store.checkpoint.Checkpointer;
import io.keelson.engine.store.disk.FreeSpace;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.ExtentFiles;
import io.keelson.engine.store.wal.RecordRead;
import io.keelson.engine.store.wal.Wal;
import java.util.List;
import java.util.function.Consumer;

/// A store's log of records.
public final class StoreLog {
    private final StoreWork work;
    private final FreeSpace space;
    private final ExtentFiles files;
    private final Wal wal;
    private final Applier applier;
    private final Checkpointer checkpointer;
    private long lastWriteLsn;

    StoreLog(StoreWork work, FreeSpace space, ExtentFiles files, WritePipeline pipeline) {
        this.work = work;
        this.space = space;
        this.files = files;
        this.wal = pipeline.wal;
        this.applier = pipeline.applier;
        this.checkpointer = pipeline.checkpointer;
        this.lastWriteLsn = wal.history().head().lsn();
    }

    /// Ends at the last record appended, durable or not.
    public History history() {
        return wal.history();
    }

    public Position head() {
        return wal.history().head();
    }

    public long durableLsn() {
        return wal.durableLsn();
    }

    public long committedLsn() {
        return wal.committedLsn();
    }

    /// The last record that the log durably knows to be committed. The store can never roll back past it.
    public long settledLsn() {
        return wal.settledLsn();
    }

    /// The records after this one are in memory.
    public long appliedLsn() {
        return applier.appliedLsn();
    }

    /// No record after this one carries data.
    public long lastWriteLsn() {
        return lastWriteLsn;
    }

    /// [#readRecords] can start after this LSN, or any later one.
    public long retainedAfterLsn() {
        long held = Math.min(appliedLsn(), wal.segments.firstLsn().orElse(Long.MAX_VALUE) - 1);
        long readable = Math.max(held, wal.segments.overwritableLsn());
        return Math.max(readable, history().firstLsn());
    }

    /// Takes the record that follows the head. It never refuses: a store that is behind is slow to make records
    /// durable, and callers bound how many they have outstanding.
    public void append(WalRecord record) {
        if (record.change() instanceof Change.Write write) {
            lastWriteLsn = record.lsn();
            space.charge(applier.costBytes(write));
        } else if (record.change() instanceof Change.Take) {
            applier.noteTake(record.lsn());
        }
        wal.append(record);
    }

    /// Obeys a commit notice only if the log holds that position (R3).
    public void commit(Position position) {
        if (wal.history().holds(position)) {
            wal.commit(position.lsn());
        }
    }

    /// Durably drops the uncommitted records after `lsn`. Nothing may be appended meanwhile.
    public void cutAfter(long lsn, Runnable durable) {
        wal.whenDrained(() -> {
            wal.cutAfter(lsn);
            wal.whenDrained(durable);
        });
    }

    /// Runs `task` once all that was appended is durable.
    public void whenDrained(Runnable task) {
        wal.whenDrained(task);
    }

    /// Runs `task` once the committed record `lsn` is applied.
    public void whenApplied(long lsn, Runnable task) {
        applier.whenApplied(lsn, task);
    }

    /// Makes the extent durable up to the committed record `lsn`, at least.
    public void checkpoint(long lsn, Consumer<Position> floor) {
        checkpointer.checkpoint(lsn, () -> floor.accept(checkpointer.durable().floor()));
    }

    public RecoveryPoints recoveryPoints() {
        return checkpointer.needs();
    }

    public void retain(RecoveryPoints points) {
        checkpointer.retain(points);
        wal.noteHeldByAll(wal.segments.heldByAll(points));
    }

    /// At least one record after `afterLsn`, none after `lastLsn`, and about `maxBytes`. They are lent for this turn of
    /// the loop.
    ///
    /// @param afterLsn [#appliedLsn] or later
    public List<WalRecord> recentRecords(long afterLsn, long lastLsn, int maxBytes) {
        if (afterLsn < appliedLsn()) {
            throw new IllegalArgumentException("record " + (afterLsn + 1) + " is no longer in memory");
        }
        return new RecordRead(afterLsn, lastLsn, maxBytes).from(wal.recent);
    }

    /// As [#recentRecords], for durable records, from the disk. `done` gets none if they are damaged: they then count
    /// as no longer retained.
    public void readRecords(long afterLsn, long lastLsn, int maxBytes, Consumer<List<WalRecord>> done) {
        var read = new RecordRead(afterLsn, lastLsn, maxBytes);
        read.from(wal.segments.holding(afterLsn + 1), files, work, done, lsn -> {
            wal.segments.giveUpTo(Math.min(lsn, appliedLsn()));
            // The extent has them, and replay must not need them.
            checkpointer.checkpoint(0, () -> {});
        });
    }
}
