package io.keelson.engine.store.wal;

import io.keelson.authority.Position;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.History;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Pages;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.Extent;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/// Appends to the log in group commits, one at a time.
///
/// Each group also carries the commit position. A record is *settled* once the log durably says that it is committed.
/// Only settled records reach the extent (R3), so replay always knows which records it must apply again.
public final class Wal {
    /// A pause that lasts until the next [#resume].
    public static final Duration STALL = Duration.ofSeconds(-1);

    public final RecentRecords recent;
    public final Segments segments;
    public final SegmentSupply supply;
    private final StoreWork work;
    private final StoreSettings settings;
    private final Extent extent;
    private final Alarm settleAlarm;
    private final Alarm paceAlarm;
    private final HangWatch hangWatch;
    private final List<Runnable> drainWaiters = new ArrayList<>();
    private final Listener listener;

    private History history;
    private long durableLsn;
    private long committedLsn;
    private long settledLsn;
    private long settleByLsn;
    private long heldByAllLsn;
    private boolean cutPending;
    private boolean writeScheduled;
    private boolean writing;
    private boolean paced;

    /// The log as replay left it.
    ///
    /// @param recent the tail that is not known to be committed
    public record Replayed(Segments segments, RecentRecords recent, History history, long settledLsn) {}

    public interface Listener {
        /// How long the next group must wait, so that what follows the WAL keeps up.
        Duration pause();

        void groupWritten();
    }

    public Wal(
            StoreWork work,
            StoreSettings settings,
            Extent extent,
            Replayed log,
            SegmentSupply supply,
            Listener listener) {
        this.listener = listener;
        this.work = work;
        this.settings = settings;
        this.extent = extent;
        this.recent = log.recent();
        this.segments = log.segments();
        this.supply = supply;
        this.history = log.history();
        this.durableLsn = history.head().lsn();
        this.committedLsn = log.settledLsn();
        this.settledLsn = committedLsn;
        this.settleAlarm = work.alarm(this::settleIfQuiet);
        this.paceAlarm = work.alarm(this::resume);
        this.hangWatch = new HangWatch(work, this::awaitsDisk);
    }

    public History history() {
        return history;
    }

    public long durableLsn() {
        return durableLsn;
    }

    public long committedLsn() {
        return committedLsn;
    }

    public long settledLsn() {
        return settledLsn;
    }

    public void append(WalRecord record) {
        history = history.extendedTo(record.position());
        record.change().retain();
        hangWatch.watch();
        var entry = new LogEntry(record, slotsFor(record.change()));
        recent.add(entry);
        if (entry.inSlots() && record.change() instanceof Change.Write write) {
            entry.slotsPending = true;
            work.run(() -> extent.files.writeSlots(entry.slots, write.data().nioBuffer()), () -> {
                entry.slotsPending = false;
                resume();
            });
        } else {
            resume();
        }
    }

    public void commit(long lsn) {
        if (lsn > committedLsn) {
            committedLsn = lsn;
            settleAlarm.set(settings.settleDelay());
        }
    }

    /// Makes the commit position durable without waiting for a record to carry it.
    public void settle() {
        settleByLsn = committedLsn;
        resume();
    }

    public void noteHeldByAll(long lsn) {
        heldByAllLsn = lsn;
    }

    public void cutAfter(long lsn) {
        if (!isDrained() || lsn < committedLsn) {
            throw new IllegalStateException("cannot cut at " + lsn + ": committed up to " + committedLsn);
        }
        history = history.upTo(lsn);
        recent.removeAfter(lsn);
        durableLsn = lsn;
        cutPending = true;
        resume();
    }

    /// Forgets the whole log, and goes on from `base`.
    public void restartAt(Position base) {
        recent.removeAfter(-1);
        supply.abandon();
        history = History.at(base);
        durableLsn = base.lsn();
        committedLsn = base.lsn();
        settledLsn = base.lsn();
        settleByLsn = base.lsn();
        heldByAllLsn = 0;
    }

    public void forgetEpochsBefore(long lsn) {
        history = history.since(lsn);
    }

    public boolean isDrained() {
        return !writing && !cutPending && durableLsn == history.head().lsn() && settledLsn >= settleByLsn;
    }

    public boolean isCutting() {
        return cutPending;
    }

    /// Runs `task` at a moment when nothing is on its way to the log.
    public void whenDrained(Runnable task) {
        drainWaiters.add(task);
        resume();
    }

    /// Writes the next group, after the appends that this turn of the loop still brings.
    public void resume() {
        if (!writeScheduled && !writing) {
            writeScheduled = true;
            work.soon(() -> {
                writeScheduled = false;
                writeNext();
            });
        }
    }

    public void stop() {
        settleAlarm.cancel();
        paceAlarm.cancel();
        hangWatch.stop();
    }

    private void settleIfQuiet() {
        if (writing || durableLsn < history.head().lsn()) {
            settleAlarm.set(settings.settleDelay());
        } else if (settledLsn < committedLsn) {
            settle();
        }
    }

    private boolean awaitsDisk() {
        return durableLsn < history.head().lsn()
                && (writing || !listener.pause().equals(STALL));
    }

    private int[] slotsFor(Change change) {
        int chunkBlocks = extent.chunkBlocks;
        boolean wholeChunks = change.firstBlock() % chunkBlocks == 0 && change.blockCount() % chunkBlocks == 0;
        return change instanceof Change.Write && wholeChunks
                ? extent.slots.allocate(change.blockCount() / chunkBlocks)
                : LogEntry.NO_SLOTS;
    }

    private void writeNext() {
        while (isDrained() && !drainWaiters.isEmpty() && !work.stopped()) {
            drainWaiters.removeFirst().run();
        }
        List<LogEntry> waiting = recent.between(durableLsn, history.head().lsn());
        boolean hasRecord = !waiting.isEmpty() && !waiting.getFirst().slotsPending;
        boolean mustSettle = settledLsn < Math.min(settleByLsn, durableLsn);
        if (writing || !(hasRecord || cutPending || mustSettle) || mustPause()) {
            return;
        }
        int needed = GroupHeader.groupBytes(hasRecord ? waiting.getFirst().encodedBytes() : 0);
        Segment segment = supply.withRoom(needed, this::resume);
        if (segment != null) {
            write(segment, waiting);
        }
    }

    private boolean mustPause() {
        Duration wait = listener.pause();
        if (wait.isPositive() && !paced) {
            paced = true;
            paceAlarm.set(wait);
        }
        return wait.equals(STALL) || paceAlarm.isSet();
    }

    private void write(Segment segment, List<LogEntry> waiting) {
        int room = Math.min(GroupHeader.MAX_GROUP_BYTES, settings.segmentBytes() - segment.usedBytes);
        var entries = new ArrayList<LogEntry>();
        int bodyBytes = 0;
        for (LogEntry entry : waiting) {
            if (entry.slotsPending || GroupHeader.groupBytes(bodyBytes + entry.encodedBytes()) > room) {
                break;
            }
            entries.add(entry);
            bodyBytes += entry.encodedBytes();
        }
        long settling = Math.min(committedLsn, durableLsn + entries.size());
        var marks =
                new GroupHeader.Marks(segments.nextGroup, durableLsn + 1, settling, Math.min(heldByAllLsn, settling));
        int offset = segment.usedBytes;
        ByteBuf buffer = Pages.alignedAt(extent.files.allocator(), GroupHeader.groupBytes(bodyBytes), 0);
        writing = true;
        hangWatch.watch();
        paced = false;
        work.compute(
                () -> segment.write(offset, marks, entries, buffer),
                header -> written(segment, header, entries),
                buffer::release);
    }

    private void written(Segment segment, GroupHeader header, List<LogEntry> entries) {
        segments.index(segment, header, entries, extent.slots);
        writing = false;
        cutPending = false;
        hangWatch.progressed();
        durableLsn += entries.size();
        settledLsn = header.marks().settledLsn();
        listener.groupWritten();
        resume();
    }
}
