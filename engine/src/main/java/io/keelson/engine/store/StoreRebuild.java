package io.keelson.engine.store;

import io.keelson.authority.Position;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.store.disk.FreeSpace;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.rebuild.BaseSink;
import io.keelson.engine.store.rebuild.BaseSource;
import io.keelson.engine.store.rebuild.Reservation;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/// A store's part in a rebuild: as the primary's it opens a base, and as the learner's it takes one in.
public final class StoreRebuild {
    private final StoreWork work;
    private final StoreSettings settings;
    private final FreeSpace space;
    private final Extent extent;
    private final WritePipeline pipeline;
    private final Reservation reservation;
    private @Nullable BaseSink sink;

    StoreRebuild(
            StoreWork work,
            StoreSettings settings,
            FreeSpace space,
            Extent extent,
            WritePipeline pipeline,
            Reservation reservation) {
        this.work = work;
        this.settings = settings;
        this.space = space;
        this.extent = extent;
        this.pipeline = pipeline;
        this.reservation = reservation;
    }

    /// Present, as last made durable, while the store is incomplete.
    public Optional<RebuildProgress> progress() {
        return Optional.ofNullable(pipeline.checkpointer.durable().rebuild());
    }

    /// Freezes a view at or after the committed record `lsn`, and picks the blocks that a learner with `progress`
    /// lacks. `done` also learns whether ranges could spare it any of them since its floor, and owns the source.
    ///
    /// @param newestKept the learner has all snapshots up to this number
    public void openBase(long lsn, RebuildProgress progress, long newestKept, BiConsumer<BaseSource, Boolean> done) {
        pipeline.applier.whenApplied(lsn, () -> {
            Position frozenAt = pipeline.wal.history().positionAt(pipeline.applier.appliedLsn());
            var source = new BaseSource(work, settings, space, extent, frozenAt, newestKept);
            changedSince(progress.base(), sinceBase -> {
                changedSince(progress.floor(), sinceFloor -> {
                    source.choose(progress, sinceBase, sinceFloor, () -> done.accept(source, sinceFloor.isPresent()));
                });
            });
        });
    }

    /// Secures the space, then durably marks the store incomplete (R6) and discards its WAL and ranges. The log goes
    /// on from the base. Nothing may be appended meanwhile.
    ///
    /// @param outdated runs if the store has taken a snapshot since the facts that the plan rests on
    public void begin(BaseSink.Plan plan, Consumer<BaseSink> accepted, Consumer<String> refused, Runnable outdated) {
        closeSink();
        pipeline.applier.whenApplied(pipeline.wal.committedLsn(), () -> {
            if (extent.snapshots.fit(plan.snapshots(), plan.trustsStore())) {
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
        Runnable dropAll = () -> {
            moveToBase(plan);
            extent.zero(0, Blocks.END, new RoaringBitmap());
            pipeline.checkpointer.recordRebuild(() -> Optional.of(RebuildProgress.NOTHING));
        };
        pipeline.checkpointer.restart(dropAll, durable);
    }

    /// Durably marks the store complete, once its primary has accepted the rebuild (R11).
    public void finish(Runnable durable) {
        closeSink();
        pipeline.checkpointer.recordRebuild(Optional::empty);
        pipeline.checkpointer.checkpoint(0, durable);
    }

    void closeSink() {
        if (sink != null) {
            sink.close();
            sink = null;
        }
    }

    private void restart(BaseSink.Plan plan, Consumer<BaseSink> accepted) {
        var next = new BaseSink(work, settings, extent, pipeline.applier, pipeline.checkpointer, reservation, plan);
        sink = next;
        Runnable feedBase = () -> {
            moveToBase(plan);
            pipeline.applier.feedFrom(next);
            pipeline.checkpointer.recordRebuild(() -> Optional.of(next.progress()));
        };
        pipeline.checkpointer.restart(feedBase, () -> accepted.accept(next));
    }

    /// Forgets the log, and the snapshots that the plan does not keep.
    private void moveToBase(BaseSink.Plan plan) {
        pipeline.wal.restartAt(plan.base());
        pipeline.applier.restartAt(plan.base().lsn());
        extent.snapshots.beginRebuild(plan.snapshots());
    }

    private void changedSince(@Nullable Position position, Consumer<Optional<RoaringBitmap>> done) {
        if (position == null) {
            done.accept(Optional.empty());
        } else {
            pipeline.checkpointer.changedSince(position.lsn(), done);
        }
    }
}
