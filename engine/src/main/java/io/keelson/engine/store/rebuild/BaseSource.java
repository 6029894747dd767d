package io.keelson.engine.store.rebuild;

import io.keelson.authority.Position;
import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.BlockView;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.LostBlocks;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.block.SnapshotPlan;
import io.keelson.engine.store.disk.FreeSpace;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.extent.MapView;
import io.keelson.engine.store.extent.Snapshots;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/// The sending end of a rebuild's base: the snapshots that the learner lacks, oldest first, and then a frozen view of
/// the volume. Each is sent as its difference from the one before, so the learner shares what the primary does (R13).
public final class BaseSource {
    private final StoreWork work;
    private final FreeSpace room;
    private final Extent extent;
    private final long spareBytes;
    private final long copiedBefore;
    private final SnapshotPlan snapshots;
    private final Position position;

    /// The newest snapshot that the learner keeps. All its blocks are at least as late as this.
    private final @Nullable MapView anchor;

    private final List<MapView> views = new ArrayList<>();
    private final List<ViewReader> readers;
    private int current;
    private int releasedViews;
    private long totalBytes;
    private long reservationBytes;

    /// The owner, and each read in flight.
    private int holders = 1;

    /// @param newestKept the learner has all snapshots up to this number
    public BaseSource(
            StoreWork work, StoreSettings settings, FreeSpace room, Extent extent, Position position, long newestKept) {
        this.work = work;
        this.room = room;
        this.extent = extent;
        this.spareBytes = 2 * settings.checkpointBytes();
        this.copiedBefore = extent.copiedBytes();
        this.position = position;
        List<Snapshots.View> all = extent.snapshots.views();
        List<Snapshots.View> kept = all.stream()
                .filter(view -> view.snapshot.number() <= newestKept)
                .toList();
        List<Snapshots.View> sent = all.subList(kept.size(), all.size());
        this.snapshots = new SnapshotPlan(
                extent.snapshots.lastNumber(),
                kept.stream().map(view -> view.snapshot.number()).toList(),
                sent.stream().map(view -> view.snapshot).toList());
        this.anchor = kept.isEmpty() ? null : kept.getLast().blocks.retain();
        sent.forEach(view -> views.add(view.blocks.retain()));
        views.add(extent.freeze());
        this.readers = views.stream().map(ViewReader::new).toList();
    }

    public Position position() {
        return position;
    }

    public SnapshotPlan snapshots() {
        return snapshots;
    }

    public long totalBytes() {
        return totalBytes;
    }

    /// The most disk space that the learner needs to store it.
    public long reservationBytes() {
        return reservationBytes;
    }

    /// The number of the snapshot that the last batch was read from, or [Snapshot#LIVE].
    public long currentView() {
        return current < snapshots.sent().size() ? snapshots.sent().get(current).number() : Snapshot.LIVE;
    }

    public boolean isExhausted() {
        return readers.getLast().isExhausted();
    }

    /// Picks the blocks that a learner with `progress` lacks, given what is known to have changed since its two
    /// positions.
    public void choose(
            RebuildProgress progress,
            Optional<RoaringBitmap> sinceBase,
            Optional<RoaringBitmap> sinceFloor,
            Runnable done) {
        StoreWork.Step choosing = () -> {
            chooseFirst(progress, sinceBase, sinceFloor);
            for (int index = 1; index < views.size(); index++) {
                readers.get(index).includeDifference(views.get(index - 1), sinceFloor);
            }
            for (int index = 0; index < views.size(); index++) {
                ViewReader.Size size = readers.get(index).measure(index > 0 || anchor != null);
                totalBytes += size.dataBytes();
                reservationBytes += size.reservationBytes();
            }
        };
        work.run(choosing, done);
    }

    /// Reads about `maxBytes` more, or says why it cannot. One read runs at a time. A batch that reaches the last
    /// block ends its view. Blocks that fail their checksum come marked as lost.
    public void read(int maxBytes, Consumer<BaseBatch> done, Consumer<String> failed) {
        if (readers.get(current).isExhausted()) {
            releaseViewsBefore(++current);
        }
        ViewReader reader = readers.get(current);
        MapView view = views.get(current);
        if (current == views.size() - 1) {
            view.releaseBelow(reader.cursor());
        }
        boolean crowding = extent.copiedBytes() - copiedBefore > spareBytes / 2 && room.spareBytes() < spareBytes;
        BaseBatch batch = reader.plan(maxBytes);
        holders++;
        Consumer<Optional<String>> answer = problem -> problem.ifPresentOrElse(failed, () -> done.accept(batch));
        work.compute(() -> read(view, batch, crowding), answer, () -> {
            batch.data().release();
            release();
        });
    }

    /// Lets go of the views, once the reads in flight have ended.
    public void release() {
        if (--holders == 0) {
            releaseViewsBefore(views.size());
            if (anchor != null) {
                anchor.release();
            }
        }
    }

    private void chooseFirst(
            RebuildProgress progress, Optional<RoaringBitmap> sinceBase, Optional<RoaringBitmap> sinceFloor) {
        ViewReader first = readers.getFirst();
        boolean resumesSnapshot = !snapshots.sent().isEmpty()
                && snapshots.sent().getFirst().position().equals(progress.base());
        if (!resumesSnapshot) {
            first.include(0, progress.cursor(), sinceBase);
        }
        first.include(progress.cursor(), Blocks.END, sinceFloor);
        if (anchor != null) {
            first.excludeShared(anchor);
        }
    }

    private void releaseViewsBefore(int end) {
        while (releasedViews < end) {
            views.get(releasedViews++).release();
        }
    }

    /// A view gives way before the chunks that it keeps alive fill the disk (R5). The next session resumes.
    private static Optional<String> read(BlockView view, BaseBatch batch, boolean crowding) throws IOException {
        if (crowding) {
            return Optional.of("the frozen view was about to fill the primary's disk");
        }
        view.fill(batch);
        LostBlocks.markDamaged(batch.data(), batch.checksums());
        return Optional.empty();
    }
}
