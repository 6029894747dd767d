package io.keelson.engine.store;

import io.keelson.engine.block.Geometry;
import io.keelson.engine.host.Turns;
import io.keelson.engine.store.disk.DiskScheduler;
import io.keelson.engine.store.disk.FreeSpace;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.format.StoreDirectory;
import io.keelson.engine.store.format.StoreFormat;
import io.keelson.engine.store.format.Superblock;
import io.keelson.engine.store.offline.StoreOpener.Recovered;
import io.keelson.engine.store.rebuild.Reservation;
import io.keelson.engine.store.wal.SegmentPool;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/// One replica's log and data, with a face for each job.
///
/// No method of the store, of these faces, or of a base's source or sink runs a callback before it has returned.
/// After a failure, or once it is closing, the store calls back no more.
public final class Store {
    /// The format that this code writes.
    public static final int FORMAT = StoreFormat.CURRENT.marker();

    private final DiskScheduler scheduler;
    private final StoreWork work;
    private final StoreDirectory directory;
    private final Closeable lock;
    private final FreeSpace space;
    final Extent extent;
    private final SuperblockKeeper superblock;
    private final WritePipeline pipeline;
    private final Reservation reservation;
    private final StoreLog log;
    private final StoreReads reads;
    private final StoreViews views;
    private final StoreRebuild rebuild;
    private final StoreRepair repair;

    Store(
            DiskScheduler scheduler,
            StoreSettings settings,
            SegmentPool pool,
            FreeSpace space,
            Turns reservations,
            Recovered found) {
        this.scheduler = scheduler;
        this.work = new StoreWork(scheduler);
        this.directory = found.directory();
        this.lock = found.lock();
        this.space = space;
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

    /// @param advanced hears that more of the log is durable or settled
    public void start(Runnable advanced, Consumer<IOException> failed) {
        work.onFailure(failed);
        pipeline.start(advanced);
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
        return extent.geometry;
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
            scheduler.offload(() -> StoreDirectory.closeAll(files), _ -> closed.run(), _ -> closed.run());
        });
    }
}
