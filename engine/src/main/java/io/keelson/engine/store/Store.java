package io.keelson.engine.store;

import io.keelson.authority.Position;
import io.keelson.engine.block.Allocation;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.History;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.block.RecoveryPoints;
import io.keelson.engine.block.SnapshotRange;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Turns;
import io.keelson.engine.store.checkpoint.Applier;
import io.keelson.engine.store.checkpoint.Checkpointer;
import io.keelson.engine.store.disk.FreeSpace;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.Snapshots;
import io.keelson.engine.store.format.StoreDirectory;
import io.keelson.engine.store.format.Superblock;
import io.keelson.engine.store.offline.Recovered;
import io.keelson.engine.store.read.BlockRead;
import io.keelson.engine.store.read.ColdReads;
import io.keelson.engine.store.rebuild.BaseSink;
import io.keelson.engine.store.rebuild.BaseSource;
import io.keelson.engine.store.rebuild.Reservation;
import io.keelson.engine.store.wal.RecordRead;
import io.keelson.engine.store.wal.SegmentPool;
import io.keelson.engine.store.wal.SegmentSupply;
import io.keelson.engine.store.wal.Wal;
import io.keelson.engine.store.wal.WalMark;
import io.netty.buffer.ByteBuf;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/// One replica's log and data. After a failure, or once it is closing, it calls back no more.
public final class Store {
    /// The newest format marker that this code knows.
    public static final int FORMAT = 2;

    private final StoreSettings settings;
    private final Recovered parts;
    private final StoreWork work;
    private final Wal wal;
    private final Applier applier;
    private final Checkpointer checkpointer;
    private final Reservation reservation;
    private final FreeSpace room;
    private final ColdReads coldReads;
    private final StoreRepair examiner;
    private final WalMark.Writer walMark;
    private final SuperblockKeeper superblock;
    private long lastWriteLsn;
    private @Nullable BaseSink sink;

    public interface Listener {
        /// More of the log is durable or settled.
        void advanced();

        void failed(IOException cause);
    }

    Store(
            Loop loop,
            StoreSettings settings,
            SegmentPool pool,
            FreeSpace room,
            Turns reservations,
            Recovered recovered) {
        this.settings = settings;
        this.parts = recovered;
        this.room = room;
        this.lastWriteLsn = recovered.history().head().lsn();
        this.work = new StoreWork(loop);
        this.superblock = new SuperblockKeeper(work, settings.format(), recovered);
        this.coldReads = new ColdReads(work, parts.extent().files);
        var supply = new SegmentSupply(work, settings, recovered, pool);
        this.wal = new Wal(work, settings, recovered, supply);
        this.applier = new Applier(work, settings, recovered, wal);
        this.checkpointer = new Checkpointer(work, settings, room, recovered, supply, wal, applier);
        this.examiner = new StoreRepair(this, work, recovered, superblock, applier, checkpointer);
        this.walMark = new WalMark.Writer(work, settings, recovered.directory());
        this.reservation = new Reservation(work, recovered.directory(), reservations, room);
    }

    public void start(Listener listener) {
        work.onFailure(listener::failed);
        wal.connect(() -> applier.isBehind() ? Wal.STALL : checkpointer.pause(), () -> {
            walMark.groupWritten(parts.segments().nextGroup, wal.durableLsn());
            applier.resume();
            checkpointer.wake();
            listener.advanced();
        });
        applier.connect(() -> {
            checkpointer.wake();
            wal.resume();
        });
        checkpointer.wake();
    }

    public StoreRepair examiner() {
        return examiner;
    }

    /// The durable one.
    public Superblock superblock() {
        return superblock.durable();
    }

    public void update(UnaryOperator<Superblock> change, Runnable durable) {
        superblock.update(change, durable);
    }

    /// Durably advances the format marker to the version in force, before anything of that version is stored (P8).
    public void raiseFormat(int version, Runnable durable) {
        superblock.raiseFormat(version, durable);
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

    /// [#readRecords] can start after this LSN, or any later one.
    public long retainedAfterLsn() {
        long held = Math.min(applier.appliedLsn(), parts.segments().firstLsn().orElse(Long.MAX_VALUE) - 1);
        return Math.max(
                Math.max(held, parts.segments().overwritableLsn()), history().firstLsn());
    }

    /// Present, as last made durable, while the store is incomplete.
    public Optional<RebuildProgress> rebuildProgress() {
        return Optional.ofNullable(checkpointer.durable().rebuild());
    }

    /// Takes the record that follows the head. It never refuses: a store that is behind is slow to make records
    /// durable, and callers bound how many they have outstanding.
    public void append(WalRecord record) {
        if (record.change() instanceof Change.Write write) {
            lastWriteLsn = record.lsn();
            room.charge(applier.costBytes(write));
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

    /// Runs `task` once all that was appended is durable.
    public void whenDrained(Runnable task) {
        wal.whenDrained(task);
    }

    /// Durably drops the uncommitted records after `lsn`. Nothing may be appended meanwhile.
    public void cutAfter(long lsn, Runnable durable) {
        wal.whenDrained(() -> {
            wal.cutAfter(lsn);
            wal.whenDrained(durable);
        });
    }

    public FreeSpace room() {
        return room;
    }

    /// Has the store give back what it can, now that its disk is fuller.
    public void roomChanged() {
        checkpointer.wake();
    }

    /// No record after this one carries data.
    public long lastWriteLsn() {
        return lastWriteLsn;
    }

    /// The data of the volume and its snapshots. It walks the whole map.
    public long storedBytes() {
        return dataBytes() + snapshots().totalBytes();
    }

    public RecoveryPoints needs() {
        return checkpointer.needs();
    }

    public void retain(RecoveryPoints needs) {
        checkpointer.retain(needs);
        wal.noteHeldByAll(parts.segments().heldByAll(needs));
    }

    /// Reads blocks as of `upToLsn`, which is the commit position or later. `done` gets nothing if one fails its
    /// checksum, and is called at once if all are cached.
    public void read(long firstBlock, int count, long upToLsn, Consumer<Optional<ByteBuf>> done) {
        new BlockRead(parts.extent(), firstBlock, count, done).start(parts.recent(), upToLsn, coldReads);
    }

    public Allocation allocation(long firstBlock, int count, long upToLsn) {
        return Allocation.of(parts.extent(), parts.recent(), upToLsn, firstBlock, count);
    }

    /// Reads at least one record after `afterLsn`, none after `lastLsn`, and about `maxBytes`. `done` is called at
    /// once if they are still in memory. It gets none if they are damaged: they then count as no longer retained.
    public void readRecords(long afterLsn, long lastLsn, int maxBytes, Consumer<List<WalRecord>> done) {
        var read = new RecordRead(afterLsn, lastLsn, maxBytes);
        if (afterLsn >= applier.appliedLsn()) {
            read.from(parts.recent(), done);
        } else {
            read.from(parts.segments().holding(afterLsn + 1), parts.extent().files, work, done, lsn -> {
                parts.segments().giveUpTo(Math.min(lsn, applier.appliedLsn()));
                // The extent has them, and replay must not need them.
                checkpointer.checkpoint(0, () -> {});
            });
        }
    }

    /// As of the last applied record.
    public Snapshots snapshots() {
        return parts.extent().snapshots;
    }

    /// Reads what a snapshot that the store has holds from `firstBlock` up to `endBlock`. `done` gets nothing if a
    /// block fails its checksum.
    public void readSnapshot(long number, long firstBlock, long endBlock, Consumer<Optional<SnapshotRange>> done) {
        SnapshotRange.read(
                work, parts.extent().files, snapshots().view(number).orElseThrow(), firstBlock, endBlock, done);
    }

    /// How much the applied records have left in the volume itself. It walks the whole map.
    public long dataBytes() {
        return parts.extent().map.dataBytes();
    }

    /// One past the last block of that data.
    public long dataEndBlock() {
        return parts.extent().map.endBlock(settings.chunkBlocks());
    }

    /// Runs `task` once the committed record `lsn` is applied.
    public void whenApplied(long lsn, Runnable task) {
        applier.whenApplied(lsn, task);
    }

    /// Freezes a view at or after the committed record `lsn`, and picks the blocks that a learner with `progress`
    /// lacks. `done` also learns whether ranges could spare it any of them since its floor, and owns the source.
    ///
    /// @param newestKept the learner has all snapshots up to this number
    public void openBase(long lsn, RebuildProgress progress, long newestKept, BiConsumer<BaseSource, Boolean> done) {
        applier.whenApplied(lsn, () -> {
            var source = new BaseSource(
                    work, settings, room, parts.extent(), history().positionAt(applier.appliedLsn()), newestKept);
            changedSince(
                    progress.base(),
                    sinceBase -> changedSince(
                            progress.floor(),
                            sinceFloor -> source.choose(
                                    progress,
                                    sinceBase,
                                    sinceFloor,
                                    () -> done.accept(source, sinceFloor.isPresent()))));
        });
    }

    /// Secures the space, then durably marks the store incomplete (R6) and discards its WAL and ranges. The log goes
    /// on from the base. Nothing may be appended meanwhile.
    ///
    /// @param outdated runs if the store has taken a snapshot since the facts that the plan rests on
    public void beginRebuild(
            BaseSink.Plan plan, Consumer<BaseSink> accepted, Consumer<String> refused, Runnable outdated) {
        closeSink();
        applier.whenApplied(wal.committedLsn(), () -> {
            if (snapshots().fit(plan.snapshots(), plan.trustsStore())) {
                reservation.secure(
                        plan.reservationBytes(),
                        refusal -> refusal.ifPresentOrElse(refused, () -> restart(plan, accepted)));
            } else {
                outdated.run();
            }
        });
    }

    /// Durably marks the store incomplete and drops all of its data, to make room for a full copy.
    public void empty(BaseSink.Plan plan, Runnable durable) {
        closeSink();
        checkpointer.restart(
                () -> {
                    moveToBase(plan);
                    parts.extent().zero(0, Blocks.END, new RoaringBitmap());
                    checkpointer.recordRebuild(() -> Optional.of(RebuildProgress.NOTHING));
                },
                durable);
    }

    /// Makes the extent durable up to the committed record `lsn`, at least.
    public void checkpoint(long lsn, Consumer<Position> floor) {
        checkpointer.checkpoint(lsn, () -> floor.accept(checkpointer.durable().floor()));
    }

    /// Durably marks the store complete, once its primary has accepted the rebuild (R11).
    public void finishRebuild(Runnable durable) {
        closeSink();
        checkpointer.recordRebuild(Optional::empty);
        checkpointer.checkpoint(0, durable);
    }

    /// Lets go of the owner lock only after all pending work has ended (P7).
    public void close(Runnable closed) {
        wal.stop();
        applier.stop();
        checkpointer.stop();
        Closeable lastMark = walMark.stop();
        work.stop(() -> {
            closeSink();
            parts.extent().finishBatch();
            parts.recent().removeAfter(-1);
            var files = new ArrayList<Closeable>(List.of(reservation::delete, lastMark));
            Stream.concat(parts.segments().all().stream(), checkpointer.leaving().stream())
                    .forEach(segment -> files.add(segment.file));
            files.addAll(
                    List.of(parts.extent().files.data(), parts.extent().files.checksums()));
            if (!work.hasFailed()) {
                StoreDirectory directory = parts.directory();
                files.add(
                        () -> directory.disk().create(directory.closedCleanly()).close());
            }
            files.add(parts.lock());
            work.loop().offload(() -> StoreDirectory.closeAll(files), _ -> closed.run(), _ -> closed.run());
        });
    }

    private void restart(BaseSink.Plan plan, Consumer<BaseSink> accepted) {
        var next = new BaseSink(work, settings, parts.extent(), applier, checkpointer, reservation, plan);
        sink = next;
        checkpointer.restart(
                () -> {
                    moveToBase(plan);
                    applier.feedFrom(next);
                    checkpointer.recordRebuild(() -> Optional.of(next.progress()));
                },
                () -> accepted.accept(next));
    }

    /// Forgets the log, and the snapshots that the plan does not keep.
    private void moveToBase(BaseSink.Plan plan) {
        wal.restartAt(plan.base());
        applier.restartAt(plan.base().lsn());
        snapshots().beginRebuild(plan.snapshots());
    }

    private void closeSink() {
        if (sink != null) {
            sink.close();
            sink = null;
        }
    }

    private void changedSince(@Nullable Position position, Consumer<Optional<RoaringBitmap>> done) {
        if (position == null) {
            done.accept(Optional.empty());
        } else {
            checkpointer.changedSince(position.lsn(), done);
        }
    }
}
