package io.keelson.engine.store;

import io.keelson.authority.Position;
import io.keelson.engine.block.Allocation;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.block.History;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.block.RecoveryPoints;
import io.keelson.engine.block.SnapshotRange;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Turns;
import io.keelson.engine.store.disk.FreeSpace;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.extent.Snapshots;
import io.keelson.engine.store.format.StoreDirectory;
import io.keelson.engine.store.format.StoreFormat;
import io.keelson.engine.store.format.Superblock;
import io.keelson.engine.store.offline.Recovered;
import io.keelson.engine.store.rebuild.BaseSink;
import io.keelson.engine.store.rebuild.BaseSource;
import io.keelson.engine.store.rebuild.Reservation;
import io.keelson.engine.store.wal.SegmentPool;
import io.netty.buffer.ByteBuf;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/// One replica's log and data, with a face for each job.
///
/// No method of the store, of these faces, or of a base's source or sink runs a callback before it has returned. After
/// a
/// failure, or once it is closing, the store calls back no more.
public final class Store {
    /// The format that this code writes.
    public static final int FORMAT = StoreFormat.CURRENT.marker();

    private final StoreWork work;
    private final StoreDirectory directory;
    private final Closeable lock;
    private final FreeSpace space;
    private final Geometry geometry;
    public final Extent extent;
    private final SuperblockKeeper superblock;
    private final WritePipeline pipeline;
    private final Reservation reservation;
    private final StoreLog log;
    private final StoreReads reads;
    private final StoreViews views;
    private final StoreRebuild rebuild;
    private final StoreRepair repair;

    public interface Listener {
        /// More of the log is durable or settled.
        void advanced();

        void failed(IOException cause);
    }

    Store(Loop loop, StoreSettings settings, SegmentPool pool, FreeSpace space, Turns reservations, Recovered found) {
        this.work = new StoreWork(loop);
        this.directory = found.directory();
        this.lock = found.lock();
        this.space = space;
        this.geometry = settings.geometry();
        this.extent = found.extent();
        this.superblock = new SuperblockKeeper(work, directory.superblock(), found.superblock());
        this.pipeline = new WritePipeline(work, settings, pool, space, found);
        this.reservation = new Reservation(work, directory, reservations, space);
        this.log = new StoreLog(work, space, extent.files, pipeline);
        this.reads = new StoreReads(work, extent, found.log().recent());
        this.views = new StoreViews(work, extent);
        this.rebuild = new StoreRebuild(work, settings, space, extent, pipeline, reservation);
        this.repair = new StoreRepair(work, directory, extent, superblock, pipeline);
    }

    public void start(Listener listener) {
        work.onFailure(listener::failed);
        pipeline.start(listener::advanced);
    }

    public StoreLog log() {
        return log;
    }

    public StoreReads reads() {
        return reads;
    }

    public StoreViews views() {
        return views;
    }

    public StoreRebuild rebuild() {
        return rebuild;
    }

    public StoreRepair repair() {
        return repair;
    }

    public Geometry geometry() {
        return geometry;
    }

    public FreeSpace space() {
        return space;
    }

    /// Has the store give back what it can, now that its disk is fuller.
    public void spaceChanged() {
        pipeline.checkpointer.wake();
    }

    /// The durable one.
    public Superblock superblock() {
        return superblock.durable();
    }

    /// @param change a pure function, which may be applied at once
    public void update(UnaryOperator<Superblock> change, Runnable durable) {
        superblock.update(change, durable);
    }

    /// Lets go of the owner lock only after all pending work has ended (P7).
    public void close(Runnable closed) {
        Closeable lastMark = pipeline.stop();
        work.stop(() -> {
            rebuild.closeSink();
            extent.finishBatch();
            var files = new ArrayList<Closeable>(List.of(reservation::delete, lastMark));
            files.addAll(pipeline.release());
            files.addAll(List.of(extent.files.data(), extent.files.checksums()));
            if (!work.hasFailed()) {
                files.add(
                        () -> directory.disk().create(directory.closedCleanly()).close());
            }
            files.add(lock);
            work.loop().offload(() -> StoreDirectory.closeAll(files), _ -> closed.run(), _ -> closed.run());
        });
    }

    // CALLERS: reads().readNowOrLater(...) on the hot path, or else reads().read(...). This one may call back at once.
    public void read(long firstBlock, int count, long upToLsn, Consumer<Optional<ByteBuf>> done) {
        ByteBuf cached = reads.readNowOrLater(firstBlock, count, upToLsn, done);
        if (cached != null) {
            done.accept(Optional.of(cached));
            cached.release();
        }
    }

    // CALLERS: log().recentRecords(...) from appliedLsn() on, or else log().readRecords(...). This one may call back at
    // once.
    public void readRecords(long afterLsn, long lastLsn, int maxBytes, Consumer<List<WalRecord>> done) {
        if (afterLsn >= log.appliedLsn()) {
            done.accept(log.recentRecords(afterLsn, lastLsn, maxBytes));
        } else {
            log.readRecords(afterLsn, lastLsn, maxBytes, done);
        }
    }

    // CALLERS: views(), where list() is snapshots(), numbered(n) is snapshot(n), and totalBytes() is snapshotBytes()
    public Snapshots snapshots() {
        return extent.snapshots;
    }

    // CALLERS: repair()
    public StoreRepair examiner() {
        return repair();
    }

    // CALLERS: space()
    public FreeSpace room() {
        return space();
    }

    // CALLERS: spaceChanged()
    public void roomChanged() {
        spaceChanged();
    }

    // CALLERS: log().history()
    public History history() {
        return log.history();
    }

    // CALLERS: log().head()
    public Position head() {
        return log.head();
    }

    // CALLERS: log().durableLsn()
    public long durableLsn() {
        return log.durableLsn();
    }

    // CALLERS: log().committedLsn()
    public long committedLsn() {
        return log.committedLsn();
    }

    // CALLERS: log().settledLsn()
    public long settledLsn() {
        return log.settledLsn();
    }

    // CALLERS: log().appliedLsn()
    public long appliedLsn() {
        return log.appliedLsn();
    }

    // CALLERS: log().retainedAfterLsn()
    public long retainedAfterLsn() {
        return log.retainedAfterLsn();
    }

    // CALLERS: log().lastWriteLsn()
    public long lastWriteLsn() {
        return log.lastWriteLsn();
    }

    // CALLERS: log().append(...)
    public void append(WalRecord record) {
        log.append(record);
    }

    // CALLERS: log().commit(...)
    public void commit(Position position) {
        log.commit(position);
    }

    // CALLERS: log().whenDrained(...)
    public void whenDrained(Runnable task) {
        log.whenDrained(task);
    }

    // CALLERS: log().cutAfter(...)
    public void cutAfter(long lsn, Runnable durable) {
        log.cutAfter(lsn, durable);
    }

    // CALLERS: log().whenApplied(...)
    public void whenApplied(long lsn, Runnable task) {
        log.whenApplied(lsn, task);
    }

    // CALLERS: log().checkpoint(...)
    public void checkpoint(long lsn, Consumer<Position> floor) {
        log.checkpoint(lsn, floor);
    }

    // CALLERS: log().recoveryPoints()
    public RecoveryPoints needs() {
        return log.recoveryPoints();
    }

    // CALLERS: log().retain(...)
    public void retain(RecoveryPoints points) {
        log.retain(points);
    }

    // CALLERS: reads().allocation(...)
    public Allocation allocation(long firstBlock, int count, long upToLsn) {
        return reads.allocation(firstBlock, count, upToLsn);
    }

    // CALLERS: views().storedBytes()
    public long storedBytes() {
        return views.storedBytes();
    }

    // CALLERS: views().dataBytes()
    public long dataBytes() {
        return views.dataBytes();
    }

    // CALLERS: views().dataEndBlock()
    public long dataEndBlock() {
        return views.dataEndBlock();
    }

    // CALLERS: views().readSnapshot(...)
    public void readSnapshot(long number, long firstBlock, long endBlock, Consumer<Optional<SnapshotRange>> done) {
        views.readSnapshot(number, firstBlock, endBlock, done);
    }

    // CALLERS: rebuild().progress()
    public Optional<RebuildProgress> rebuildProgress() {
        return rebuild.progress();
    }

    // CALLERS: rebuild().openBase(...)
    public void openBase(long lsn, RebuildProgress progress, long newestKept, BiConsumer<BaseSource, Boolean> done) {
        rebuild.openBase(lsn, progress, newestKept, done);
    }

    // CALLERS: rebuild().begin(...)
    public void beginRebuild(
            BaseSink.Plan plan, Consumer<BaseSink> accepted, Consumer<String> refused, Runnable outdated) {
        rebuild.begin(plan, accepted, refused, outdated);
    }

    // CALLERS: rebuild().empty(...)
    public void empty(BaseSink.Plan plan, Runnable durable) {
        rebuild.empty(plan, durable);
    }

    // CALLERS: rebuild().finish(...)
    public void finishRebuild(Runnable durable) {
        rebuild.finish(durable);
    }
}
