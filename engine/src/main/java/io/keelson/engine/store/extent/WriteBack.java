package io.keelson.engine.store.extent;

import io.keelson.engine.host.Alarm;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.disk.StoreWork;
import java.io.IOException;
import java.time.Duration;

/// Makes one checkpoint's dirty slots durable, in file order, where the kernel merges neighbours into large writes.
///
/// Done at once, that takes most of the disk from the WAL. So it keeps pace with the writes that follow the
/// checkpoint, and hurries only when they stop or something waits for it. It syncs span by span: one sync of the
/// whole file at the end would write all that has been changed again meanwhile.
public final class WriteBack {
    /// About this many blocks go to the disk at a time, which is the most that a WAL write queues behind.
    private static final int WINDOW_BLOCKS = 64;

    private static final int SPANS = 64;
    private static final int MIN_SPAN_SLOTS = 64;

    /// However slow the writes are, it ends after this many ticks.
    private static final int MAX_TICKS = 100;

    /// After so many ticks with no write, the store counts as idle.
    private static final int MAX_STILL_TICKS = 10;

    private static final int TICK_SETTLE_DELAYS = 5;

    private final StoreWork work;
    private final ExtentFiles files;
    private final int[] slots;
    private final int windowSlots;
    private final int spanSlots;
    private final Duration tickDelay;
    private final Alarm ticker;
    private final Runnable durable;
    private int written;
    private int due;
    private int ticks;
    private int stillTicks;
    private double shareAtLastTick;
    private double share;
    private boolean writing;

    /// Takes over the slots that `extent` has changed so far.
    public WriteBack(StoreWork work, StoreSettings settings, Extent extent, Runnable durable) {
        this.work = work;
        this.files = extent.files;
        this.slots = extent.takeDirtySlots().stream().toArray();
        long writtenBlocks = extent.takeDirtyBlocks();
        this.windowSlots =
                Math.clamp((long) WINDOW_BLOCKS * slots.length / Math.max(1, writtenBlocks), 1, WINDOW_BLOCKS);
        this.spanSlots = Math.ceilDiv(Math.max(MIN_SPAN_SLOTS, slots.length / SPANS), windowSlots) * windowSlots;
        this.tickDelay = settings.settleDelay().multipliedBy(TICK_SETTLE_DELAYS);
        this.ticker = work.alarm(this::tick);
        this.durable = durable;
    }

    /// Asks for `share` of it, from 0 to 1, to be done by now.
    public void keepPace(double share) {
        this.share = share;
        advanceTo(share);
    }

    public void hurry() {
        advanceTo(1);
    }

    public void stop() {
        ticker.cancel();
    }

    private void tick() {
        stillTicks = share > shareAtLastTick ? 0 : stillTicks + 1;
        shareAtLastTick = share;
        advanceTo(stillTicks < MAX_STILL_TICKS ? (double) ++ticks / MAX_TICKS : 1);
    }

    private void advanceTo(double share) {
        int wanted = (int) (share * slots.length) / windowSlots * windowSlots;
        due = share >= 1 ? slots.length : Math.max(due, wanted);
        if (due < slots.length) {
            ticker.set(tickDelay);
        }
        writeDue();
    }

    private void writeDue() {
        if (writing || (written == due && slots.length > 0)) {
            return;
        }
        int first = written;
        int end = due;
        writing = true;
        work.run(() -> write(first, end), () -> {
            written = end;
            if (written == slots.length) {
                stop();
                durable.run();
            } else {
                writing = false;
                writeDue();
            }
        });
    }

    private void write(int first, int end) throws IOException {
        for (int start = first; start < end; start += windowSlots) {
            int stop = Math.min(start + windowSlots, end);
            files.data().writeBack(offsetOf(start), endOf(stop - 1) - offsetOf(start));
            if (stop % spanSlots == 0 || stop == slots.length) {
                long spanOffset = offsetOf((stop - 1) / spanSlots * spanSlots);
                files.data().sync(spanOffset, endOf(stop - 1) - spanOffset);
            }
        }
    }

    private long offsetOf(int index) {
        return (long) slots[index] * files.chunkBytes();
    }

    private long endOf(int index) {
        return offsetOf(index) + files.chunkBytes();
    }
}
