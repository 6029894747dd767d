package io.keelson.engine.store.rebuild;

import io.keelson.authority.Position;
import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.block.SnapshotPlan;
import io.keelson.engine.store.checkpoint.Applier;
import io.keelson.engine.store.checkpoint.Checkpointer;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.BaseWrite;
import io.keelson.engine.store.extent.Extent;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/// The receiving end of a rebuild's base. It skips the blocks that the WAL lane has already applied (R7), and records
/// how far it has come, so that an interrupted rebuild resumes (R10).
///
/// Every view is written into the live map. When one that is a snapshot ends, the map is frozen as that snapshot, and
/// the next view goes on from there (R13).
public final class BaseSink implements Applier.Base {
    /// Progress is made durable this many times in a rebuild, and the base runs at most two steps ahead of that.
    private static final int PROGRESS_STEPS = 64;

    private final StoreWork work;
    private final Extent extent;
    private final Applier applier;
    private final Checkpointer checkpointer;
    private final Reservation reservation;
    private final Position base;
    private final List<Snapshot> snapshots;
    private final long stepBytes;
    private final RoaringBitmap appliedBlocks = new RoaringBitmap();
    private final Deque<Queued> queue = new ArrayDeque<>();

    private RebuildProgress resumed;
    /// How many views are in place, and how many of those a checkpoint holds.
    private int views;

    private int durableViews;
    private Runnable onDurable = () -> {};
    private long cursor;
    private long writtenBytes;
    private long durableBytes;
    private boolean checkpointing;
    private boolean closed;

    private record Queued(BaseBatch batch, Runnable written) {}

    /// What the primary plans to send.
    ///
    /// @param resumed what the plan takes the store's blocks to be worth
    public record Plan(Position base, RebuildProgress resumed, SnapshotPlan snapshots, long reservationBytes) {
        /// Whether it builds on anything that the store has.
        public boolean trustsStore() {
            return !resumed.equals(RebuildProgress.NOTHING) || !snapshots.kept().isEmpty();
        }
    }

    public BaseSink(
            StoreWork work,
            StoreSettings settings,
            Extent extent,
            Applier applier,
            Checkpointer checkpointer,
            Reservation reservation,
            Plan plan) {
        this.work = work;
        this.extent = extent;
        this.applier = applier;
        this.checkpointer = checkpointer;
        this.reservation = reservation;
        this.base = plan.base;
        this.resumed = plan.resumed;
        this.snapshots = plan.snapshots.sent();
        long smallest = Math.min(settings.applyBytes(), settings.checkpointBytes());
        this.stepBytes = Math.clamp(plan.reservationBytes / PROGRESS_STEPS, smallest, settings.checkpointBytes());
    }

    /// The view that is being sent is in place for all blocks below this one.
    public long cursor() {
        return cursor;
    }

    /// How many views the store holds. The last snapshot, and the view after it, count only once they are durable:
    /// each lets records into the WAL that replay must not apply to less.
    public int viewsHeld() {
        return views < snapshots.size() ? views : Math.max(durableViews, snapshots.size() - 1);
    }

    /// `listener` hears of each checkpoint of the base.
    public void onDurable(Runnable listener) {
        onDurable = listener;
    }

    public void write(BaseBatch batch, Runnable written) {
        batch.data().retain();
        queue.addLast(new Queued(batch, written));
        work.soon(applier::resume);
    }

    /// Drops what is not being written yet, and frees the reservation. The store stays incomplete.
    public void close() {
        if (!closed) {
            closed = true;
            queue.forEach(queued -> queued.batch.data().release());
            queue.clear();
            applier.feedFrom(null);
            reservation.shrinkTo(0);
        }
    }

    /// Blocks that an earlier session filled are still only as of its base, until this one has passed them all.
    public RebuildProgress progress() {
        return cursor > 0 && cursor >= resumed.cursor()
                ? new RebuildProgress(resumed.floor(), cursor, viewPosition())
                : resumed;
    }

    @Override
    public void markApplied(Change change) {
        appliedBlocks.add(change.firstBlock(), change.endBlock());
    }

    @Override
    public boolean hasWork() {
        return !queue.isEmpty() && writtenBytes - durableBytes < 2 * stepBytes;
    }

    @Override
    public Runnable planNext() {
        Queued next = queue.removeFirst();
        long storedBytes = BaseWrite.plan(extent, next.batch, appliedBlocks);
        return () -> {
            cursor = next.batch.endBlock();
            if (cursor == Blocks.END) {
                endView();
            }
            writtenBytes += storedBytes;
            if (!closed) {
                recordProgress();
                next.written.run();
            }
        };
    }

    private Position viewPosition() {
        return views < snapshots.size() ? snapshots.get(views).position() : base;
    }

    private void endView() {
        if (views < snapshots.size()) {
            Snapshot snapshot = snapshots.get(views);
            extent.snapshots.take(snapshot);
            resumed = new RebuildProgress(snapshot.position(), 0, null);
            cursor = 0;
        }
        views++;
    }

    private void recordProgress() {
        boolean awaited = views >= snapshots.size() && views > durableViews;
        if (checkpointing || closed || (!awaited && writtenBytes - durableBytes < stepBytes)) {
            return;
        }
        int reachedViews = views;
        long reached = writtenBytes;
        checkpointing = true;
        reservation.consume(2 * (reached - durableBytes));
        checkpointer.checkpoint(0, () -> {
            checkpointing = false;
            durableBytes = reached;
            durableViews = reachedViews;
            recordProgress();
            work.soon(applier::resume);
            onDurable.run();
        });
    }
}
