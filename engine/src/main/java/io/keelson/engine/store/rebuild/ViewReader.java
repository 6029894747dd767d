package io.keelson.engine.store.rebuild;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.BlockView;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Geometry;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.roaringbitmap.RoaringBitmap;

/// Picks the blocks of a view that a learner lacks, and cuts them into batches, lowest first.
final class ViewReader {
    private static final int MAX_PIECES = 4096;

    private final BlockView view;
    private final Geometry geometry;
    /// The view has no data from this block on, so the rest is one hole whatever has changed.
    private final long viewEnd;

    private final RoaringBitmap toSend = new RoaringBitmap();
    private long cursor;

    /// @param reservationBytes the most disk space that the receiver needs to store it
    record Size(long dataBytes, long reservationBytes) {}

    ViewReader(BlockView view) {
        this.view = view;
        this.geometry = view.geometry();
        this.viewEnd = geometry.roundUp(view.endBlock());
    }

    long cursor() {
        return cursor;
    }

    boolean isExhausted() {
        return cursor == Blocks.END;
    }

    /// Sends `changed` from `first` up to `end`, or all of that stretch if what changed is not known.
    void include(long first, long end, Optional<RoaringBitmap> changed) {
        if (first < Math.min(end, viewEnd)) {
            RoaringBitmap stretch = RoaringBitmap.bitmapOfRange(first, Math.min(end, viewEnd));
            changed.ifPresent(stretch::and);
            toSend.or(stretch);
        }
    }

    /// Sends what a receiver that holds exactly `earlier` lacks, as far as it lies in `changed`.
    void includeDifference(BlockView earlier, Optional<RoaringBitmap> changed) {
        RoaringBitmap different = view.differenceFrom(earlier);
        changed.ifPresent(different::and);
        include(0, Blocks.END, Optional.of(different));
    }

    /// Leaves out the data that the view shares with `earlier`: it was the same at every position between them. Holes
    /// stay in, since a block may have been written and trimmed meanwhile.
    void excludeShared(BlockView earlier) {
        RoaringBitmap different = view.differenceFrom(earlier);
        var shared = new RoaringBitmap();
        for (long chunk = nextWithData(0); geometry.firstBlock(chunk) < viewEnd; chunk = nextWithData(chunk + 1)) {
            geometry.addTo(shared, chunk, view.present(chunk) & ~geometry.mask(chunk, different));
        }
        toSend.andNot(shared);
    }

    /// @param copiesOnWrite the receiver shares its chunks with a snapshot, and so copies each one that it changes
    Size measure(boolean copiesOnWrite) {
        long dataBlocks = 0;
        long storedBlocks = 0;
        for (long chunk = nextWithData(0); geometry.firstBlock(chunk) < viewEnd; chunk = nextWithData(chunk + 1)) {
            long present = view.present(chunk) & geometry.mask(chunk, toSend);
            long stored = copiesOnWrite && present != 0 ? view.present(chunk) : present;
            dataBlocks += Long.bitCount(present);
            storedBlocks += Long.bitCount(geometry.isDense(stored) ? geometry.wholeRegion() : stored);
        }
        return new Size(dataBlocks * BLOCK_BYTES, storedBlocks * BLOCK_BYTES);
    }

    /// Moves the cursor over about `maxBytes`. The caller has the view fill the batch, and releases its data.
    BaseBatch plan(int maxBytes) {
        var holes = new ArrayList<BaseBatch.Hole>();
        var chunks = new ArrayList<BaseBatch.Region>();
        int blocks = 0;
        while (!isExhausted() && blocks * BLOCK_BYTES < maxBytes && holes.size() + chunks.size() < MAX_PIECES) {
            blocks += planPiece(holes, chunks);
        }
        return BaseBatch.allocate(cursor, holes, chunks, view.allocator());
    }

    /// The first chunk from `chunk` on that has data and may have to be sent, or else one past the view.
    private long nextWithData(long chunk) {
        long end = geometry.regionOf(viewEnd);
        return view.nextPresent(Math.min(end, geometry.regionOf(Blocks.next(toSend, geometry.firstBlock(chunk)))), end);
    }

    /// Moves the cursor over one hole or chunk, and returns how many blocks of data that is.
    private int planPiece(List<BaseBatch.Hole> holes, List<BaseBatch.Region> chunks) {
        long next = Blocks.next(toSend, cursor);
        if (next >= viewEnd) {
            holes.add(new BaseBatch.Hole(viewEnd, Blocks.END));
            cursor = Blocks.END;
            return 0;
        }
        long chunk = geometry.regionOf(next);
        long covered = geometry.mask(chunk, toSend);
        if (view.present(chunk) == 0 && covered == geometry.wholeRegion()) {
            long absent = toSend.nextAbsentValue((int) next);
            cursor = geometry.firstBlock(view.nextPresent(chunk, geometry.regionOf(absent < next ? viewEnd : absent)));
            holes.add(new BaseBatch.Hole(next, cursor));
            return 0;
        }
        long present = covered & view.present(chunk);
        chunks.add(new BaseBatch.Region(chunk, covered, present));
        cursor = geometry.firstBlock(chunk + 1);
        return Long.bitCount(present);
    }
}
