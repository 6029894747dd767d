package io.keelson.engine.store.checkpoint;

import io.keelson.engine.block.Change;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.wal.LogEntry;
import io.keelson.engine.store.wal.RecentRecords;
import io.keelson.engine.store.wal.Wal;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Applies settled records, and a rebuild's base, to the extent, one batch at a time. Being the only writer makes the
/// test of a rebuild's bitmap and the base write atomic against WAL apply and checkpoints (R7).
public final class Applier {
    /// The WAL stalls when this many batches wait, or such a fraction of one while the node is short of memory.
    private static final int MAX_WAITING_BATCHES = 8;

    /// A batch starts once this much waits. A longer one would keep a processor from requests for milliseconds.
    private static final int PROMPT_BYTES = 256 << 10;

    private final StoreWork work;
    private final StoreSettings settings;
    private final Extent extent;
    private final RecentRecords recent;
    private final Wal wal;
    private final Alarm lateAlarm;
    private final List<Waiter> waiters = new ArrayList<>();
    private final Runnable onBatch;
    private @Nullable Base rebuild;
    private ChangeLog changes;
    private long appliedBytes;
    private long countedLsn;
    private long waitingBytes;
    private long lastTakeLsn;
    private boolean applying;
    private boolean late;

    private record Waiter(long lsn, Runnable task) {}

    /// A rebuild's base, whose batches are written along with the records.
    public interface Base {
        boolean hasWork();

        /// Adds the next batch to the extent's, and returns what to run once that is written.
        Runnable planNext();

        /// The base must not overwrite these blocks.
        void markApplied(Change change);
    }

    /// @param changes what replay applied
    /// @param appliedBytes its weight
    public Applier(
            StoreWork work,
            StoreSettings settings,
            Extent extent,
            Wal wal,
            ChangeLog changes,
            long appliedBytes,
            Runnable onBatch) {
        this.work = work;
        this.settings = settings;
        this.extent = extent;
        this.recent = wal.recent;
        this.wal = wal;
        this.changes = changes;
        this.appliedBytes = appliedBytes;
        this.onBatch = onBatch;
        this.countedLsn = appliedLsn();
        this.lateAlarm = work.alarm(() -> {
            late = true;
            resume();
        });
    }

    public long appliedLsn() {
        return changes.lastLsn();
    }

    /// The weight of all that was applied, and copied for it, since the changes were last taken.
    long appliedBytes() {
        return appliedBytes;
    }

    public void noteTake(long lsn) {
        lastTakeLsn = lsn;
    }

    /// A change's weight, and what applying it may have to copy: after a snapshot, a block can cost a chunk.
    public long costBytes(Change change) {
        boolean takeWaits = lastTakeLsn > appliedLsn();
        return (takeWaits || extent.snapshots.newestNumber() > 0) && change instanceof Change.Write write
                ? write.weight() + extent.bytesToCarry(write, takeWaits)
                : change.weight();
    }

    public boolean isBehind() {
        return waitingBytes > (long) MAX_WAITING_BATCHES * settings.applyBytes()
                || (waitingBytes > settings.applyBytes() / MAX_WAITING_BATCHES
                        && work.loop().isShortOfMemory());
    }

    public ChangeLog changes() {
        return changes;
    }

    /// Hands the changes to a checkpoint, and goes on from `lsn`.
    ChangeLog takeChanges(long lsn) {
        ChangeLog taken = changes;
        changes = new ChangeLog(lsn);
        appliedBytes = 0;
        return taken;
    }

    /// Goes on from a rebuild's base. All settled records have been applied.
    public void restartAt(long baseLsn) {
        takeChanges(baseLsn);
        countedLsn = baseLsn;
    }

    public void feedFrom(@Nullable Base sink) {
        rebuild = sink;
    }

    /// Runs `task` between two batches, once the committed record `lsn` is applied.
    public void whenApplied(long lsn, Runnable task) {
        waiters.add(new Waiter(lsn, task));
        if (lsn > wal.settledLsn()) {
            wal.settle();
        }
        work.soon(this::resume);
    }

    public void resume() {
        for (LogEntry entry : recent.between(countedLsn, wal.settledLsn())) {
            entry.costBytes = costBytes(entry.change());
            waitingBytes += entry.costBytes;
        }
        countedLsn = wal.settledLsn();
        if (applying) {
            return;
        }
        runWaiters();
        boolean due = late || !waiters.isEmpty() || waitingBytes >= Math.min(settings.applyBytes(), PROMPT_BYTES);
        if ((waitingBytes > 0 && due) || (rebuild != null && rebuild.hasWork())) {
            applyBatch();
        } else if (waitingBytes > 0) {
            lateAlarm.set(settings.settleDelay());
        }
    }

    public void stop() {
        lateAlarm.cancel();
    }

    private void runWaiters() {
        if (waiters.isEmpty()) {
            return;
        }
        for (Waiter waiter : List.copyOf(waiters)) {
            if (waiter.lsn <= appliedLsn() && !work.stopped()) {
                waiters.remove(waiter);
                waiter.task.run();
            }
        }
    }

    private void applyBatch() {
        var batch = new ArrayList<LogEntry>();
        long bytes = 0;
        long carriedBefore = extent.carriedBytes();
        for (LogEntry entry : recent.between(appliedLsn(), wal.settledLsn())) {
            // A stalled WAL waits for the whole batch, and each copy out of a snapshot may have to read the disk.
            if (bytes >= 2L * settings.applyBytes() || extent.carriedBytes() - carriedBefore >= PROMPT_BYTES) {
                break;
            }
            extent.plan(entry.record, entry.slots);
            if (rebuild != null) {
                rebuild.markApplied(entry.change());
            }
            batch.add(entry);
            bytes += entry.costBytes;
            if (entry.change() instanceof Change.OfSnapshot) {
                break;
            }
        }
        appliedBytes += extent.carriedBytes() - carriedBefore;
        Runnable baseWritten = rebuild != null && rebuild.hasWork() ? rebuild.planNext() : () -> {};
        applying = true;
        late = false;
        work.run(extent.takeBatch(), () -> finishBatch(batch, baseWritten));
    }

    private void finishBatch(List<LogEntry> batch, Runnable baseWritten) {
        extent.finishBatch();
        for (LogEntry entry : batch) {
            changes.add(entry.change());
            appliedBytes += entry.change().weight();
            waitingBytes -= entry.costBytes;
        }
        recent.removeUpTo(appliedLsn());
        applying = false;
        baseWritten.run();
        onBatch.run();
        resume();
    }
}
