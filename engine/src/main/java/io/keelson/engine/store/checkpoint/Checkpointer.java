package io.keelson.engine.store.checkpoint;

import io.keelson.engine.block.History;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.block.RecoveryPoints;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Loop.DiskWork;
import io.keelson.engine.host.Turns;
import io.keelson.engine.store.disk.FreeSpace;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.extent.MapFile;
import io.keelson.engine.store.extent.WriteBack;
import io.keelson.engine.store.format.StoreDirectory;
import io.keelson.engine.store.wal.Segment;
import io.keelson.engine.store.wal.Wal;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/// Makes the extent durable up to the last applied record, and then frees the WAL and the slots behind it. One
/// checkpoint runs at a time, while writes go on.
public final class Checkpointer {
    private static final int MAX_DIRTY_PAGES = 2048;
    private static final int MAX_EPOCHS = 256;

    /// A store that is never idle still gives trimmed space back after this many idle delays.
    private static final int MAX_AGE_TICKS = 15;

    /// A checkpoint under load is written by the time that this much of the next has built up.
    private static final double WRITE_BACK_SHARE = 0.9;

    /// Checkpoints come this many times sooner for writes whose slots are twice the size of one.
    private static final int SCATTERED_SPEEDUP = 8;

    private static final Duration MAX_PAUSE = Duration.ofMillis(4);

    private final StoreWork work;
    private final StoreSettings settings;
    private final FreeSpace room;
    private final StoreDirectory directory;
    private final Extent extent;
    private final Wal wal;
    private final Applier applier;
    private final ChangedRanges ranges;
    private final Alarm tickAlarm;

    /// Checkpoints, and reads of the range files that they replace. Each task calls [#next] when it is over.
    private final Turns turns = new Turns();

    /// Segments that are out of the log, and still open.
    public final List<Segment> leaving = new ArrayList<>();

    private Checkpoint durable;
    private Supplier<Optional<RebuildProgress>> rebuild;
    private RecoveryPoints needs;
    private long groupAtLastTick = -1;
    private int ageTicks;
    private @Nullable WriteBack writeBack;
    private int urgentTurns;
    private boolean awaited;

    public Checkpointer(
            StoreWork work,
            StoreSettings settings,
            FreeSpace room,
            StoreDirectory directory,
            Extent extent,
            Wal wal,
            Applier applier,
            Checkpoint opened) {
        this.work = work;
        this.settings = settings;
        this.room = room;
        this.directory = directory;
        this.extent = extent;
        this.wal = wal;
        this.applier = applier;
        this.ranges = new ChangedRanges(directory);
        this.durable = opened;
        this.needs = durable.needs();
        this.rebuild = () -> Optional.ofNullable(opened.rebuild());
        this.tickAlarm = work.alarm(this::tick);
    }

    public Checkpoint durable() {
        return durable;
    }

    public RecoveryPoints needs() {
        return needs;
    }

    public void retain(RecoveryPoints latest) {
        needs = latest;
        wake();
    }

    /// Says what later checkpoints record about a rebuild.
    public void recordRebuild(Supplier<Optional<RebuildProgress>> progress) {
        rebuild = progress;
    }

    /// Called whenever the store has changed.
    public void wake() {
        tickAlarm.set(settings.idleDelay());
        double full = Math.max(backlog(), (double) extent.map.dirtyPageCount() / MAX_DIRTY_PAGES);
        if (writeBack != null) {
            writeBack.keepPace(room.isFull() ? 1 : full / WRITE_BACK_SHARE);
        } else if (turns.isEmpty() && full >= 1) {
            turns.add(() -> applier.whenApplied(0, () -> write(durable.ranges(), takeUnneeded(), false, () -> {})));
        }
    }

    /// What has been applied since the last checkpoint began, where 1 is enough for the next.
    ///
    /// Waiting pays only while writes overwrite or adjoin one another. Scattered ones take a disk request each
    /// anyway, and a large heap of them would hold up the WAL for many seconds.
    private double backlog() {
        double share = (double) applier.appliedBytes() / (double) settings.checkpointBytes();
        double spread = (double) extent.dirtySpanBytes() / (double) settings.checkpointBytes() - 1;
        return Math.clamp(spread, share, share * SCATTERED_SPEEDUP);
    }

    /// Slows writers as the WAL fills behind a running checkpoint, and stops them only when it is full.
    public Duration pause() {
        double excess = backlog() - 1;
        if (excess <= 0 || turns.isEmpty()) {
            return Duration.ZERO;
        }
        return excess >= 1 ? Wal.STALL : Duration.ofNanos((long) ((double) MAX_PAUSE.toNanos() * excess));
    }

    /// Checkpoints at or after the committed record `lsn`.
    public void checkpoint(long lsn, Runnable done) {
        // The wait for the record comes first: a queued checkpoint may stall the WAL that has to settle it.
        if (lsn > applier.appliedLsn()) {
            applier.whenApplied(lsn, () -> checkpoint(0, done));
        } else {
            urgently(() -> applier.whenApplied(0, () -> write(durable.ranges(), takeUnneeded(), false, done)));
        }
    }

    /// Runs `reset` with the log and the extent at rest, then checkpoints with no WAL and no ranges.
    public void restart(Runnable reset, Runnable done) {
        Runnable discard = () -> {
            reset.run();
            needs = RecoveryPoints.NONE;
            write(List.of(), wal.segments.takeAll(), false, done);
        };
        wal.settle();
        wal.whenDrained(() -> applier.whenApplied(wal.settledLsn(), () -> urgently(() -> whenAtRest(discard))));
    }

    /// Holds checkpoints off from when `task` starts until it runs its argument.
    public void betweenCheckpoints(Consumer<Runnable> task) {
        turns.add(() -> task.accept(this::next));
    }

    /// The blocks changed by applied records after `lsn`, or nothing if the ranges do not reach back that far.
    public void changedSince(long lsn, Consumer<Optional<RoaringBitmap>> done) {
        urgently(() -> {
            List<ChangedRanges.Range> known = durable.ranges();
            long floorLsn = durable.floor().lsn();
            RoaringBitmap sinceFloor = applier.changes().changed(lsn, applier.appliedLsn());
            DiskWork<Optional<RoaringBitmap>> read = () -> ChangedRanges.cover(known, lsn, floorLsn)
                    ? ranges.changedSince(known, lsn).map(older -> RoaringBitmap.or(older, sinceFloor))
                    : Optional.empty();
            work.compute(read, changed -> {
                next();
                done.accept(changed);
            });
        });
    }

    public void stop() {
        tickAlarm.cancel();
        if (writeBack != null) {
            writeBack.stop();
        }
    }

    /// Takes a turn that something waits for, so no checkpoint takes its time until that is over.
    private void urgently(Runnable task) {
        urgentTurns++;
        if (writeBack != null) {
            writeBack.hurry();
        }
        turns.add(() -> {
            urgentTurns--;
            awaited = true;
            task.run();
        });
    }

    private void whenAtRest(Runnable task) {
        applier.whenApplied(0, () -> {
            if (wal.supply.isPreparing() || wal.segments.all().stream().anyMatch(segment -> segment.readers > 0)) {
                work.alarm(() -> whenAtRest(task)).set(settings.settleDelay());
            } else {
                task.run();
            }
        });
    }

    private void tick() {
        boolean idle = groupAtLastTick == wal.segments.nextGroup && wal.isDrained();
        groupAtLastTick = wal.segments.nextGroup;
        if (!turns.isEmpty() || (!idle && !room.isFull() && ++ageTicks < MAX_AGE_TICKS)) {
            tickAlarm.set(settings.idleDelay());
        } else if (applier.appliedBytes() > 0 || extent.slots.holdsFreeSpace() || canGiveSegmentsBack()) {
            turns.add(() -> applier.whenApplied(0, () -> tidy(idle)));
        } else if (idle) {
            wal.recent.shrink();
        } else {
            tickAlarm.set(settings.idleDelay());
        }
    }

    private boolean canGiveSegmentsBack() {
        return applier.appliedLsn() == wal.history().head().lsn() && wal.segments.hasUnneeded(needs, retentionBytes());
    }

    private void tidy(boolean idle) {
        if (idle && wal.isDrained() && canGiveSegmentsBack()) {
            wal.supply.abandon();
        }
        // Slots that the WAL pinned are freed only by the checkpoint after the one that drops it.
        awaited = idle;
        write(durable.ranges(), takeUnneeded(), true, () -> {
            if (idle && extent.slots.holdsFreeSpace()) {
                tick();
            }
        });
    }

    /// On a disk that stays full, the WAL of an absent replica must not pin the slots that a trim has freed.
    private long retentionBytes() {
        return room.isPressed()
                ? Math.min(settings.retentionBytes(), settings.segmentBytes() / 4)
                : settings.retentionBytes();
    }

    private List<Segment> takeUnneeded() {
        return wal.isCutting()
                ? List.of()
                : wal.segments.takeUnneeded(applier.appliedLsn(), needs, retentionBytes(), wal.supply::inUse);
    }

    /// Captures the state between two batches, and writes it out.
    private void write(List<ChangedRanges.Range> keptRanges, List<Segment> unneeded, boolean punchAll, Runnable done) {
        long floorLsn = applier.appliedLsn();
        History history = wal.history().upTo(floorLsn).trimmedTo(MAX_EPOCHS);
        wal.forgetEpochsBefore(history.firstLsn());
        RebuildProgress progress = rebuild.get().orElse(null);
        var captured = new Checkpoint(
                history, wal.supply.bounds(), durable.pages(), keptRanges, needs, progress, durable.catalog());
        ChangeLog changes = applier.takeChanges(floorLsn);
        MapFile.Capture pages = extent.mapFile.capture(extent);
        BitSet released = extent.slots.takeReleased();
        leaving.addAll(unneeded);
        ageTicks = 0;
        wal.resume();
        Consumer<Checkpoint> stored = written -> {
            durable = written;
            extent.slots.free(released, false);
            leaving.clear();
            unneeded.forEach(segment -> segment.releasePins(extent.slots));
            punch(punchAll, done);
        };
        writeBack = new WriteBack(work, settings, extent, () -> {
            writeBack = null;
            work.compute(() -> store(captured, pages, changes, unneeded), stored);
        });
        writeBack.keepPace(awaited || urgentTurns > 0 ? 1 : 0);
    }

    private Checkpoint store(Checkpoint captured, MapFile.Capture pages, ChangeLog changes, List<Segment> unneeded)
            throws IOException {
        extent.files.checksums().sync();
        MapFile.Roots roots = extent.mapFile.store(directory, captured.pages(), pages);
        var extended =
                ranges.extend(captured.ranges(), changes, captured.needs().lsns(), settings.maxChangedRanges());
        Checkpoint checkpoint = captured.with(roots, extended);
        directory.checkpoint().write(checkpoint.encode());
        ranges.deleteAllBut(checkpoint.ranges());
        wal.supply.giveBack(unneeded);
        return checkpoint;
    }

    /// A busy store keeps some free slots as they are, to fill them again.
    private void punch(boolean all, Runnable done) {
        BitSet surplus =
                extent.slots.takeUnpunched(all ? 0 : 2 * settings.checkpointBytes() / extent.files.chunkBytes());
        work.run(() -> extent.files.punchSlots(surplus), () -> {
            extent.slots.free(surplus, true);
            next();
            done.run();
        });
    }

    private void next() {
        awaited = false;
        turns.next();
        wake();
        wal.resume();
    }
}
