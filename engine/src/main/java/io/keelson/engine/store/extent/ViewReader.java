package io.keelson.engine.store.extent;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.host.Pages;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.roaringbitmap.RoaringBitmap;

/// Reads chosen blocks of a frozen view in batches, lowest first. Rebuilds and restores both copy with it.
public final class ViewReader {
    private static final int MAX_PIECES = 4096;

    private final ExtentFiles files;
    private final int chunkBlocks;
    private final ChunkMap view;

    /// The view has no data from this block on, so the rest is one hole whatever has changed.
    private final long viewEnd;

    private final RoaringBitmap toSend = new RoaringBitmap();
    private long cursor;

    /// @param reservationBytes the most disk space that the receiver needs to store it
    public record Size(long dataBytes, long reservationBytes) {}

    public ViewReader(ExtentFiles files, ChunkMap view) {
        this.files = files;
        this.chunkBlocks = files.chunkBlocks();
        this.view = view;
        this.viewEnd = Math.min(Blocks.END, view.endChunk() * chunkBlocks);
    }

    public long cursor() {
        return cursor;
    }

    public boolean isExhausted() {
        return cursor == Blocks.END;
    }

    /// Sends `changed` from `first` up to `end`, or all of that stretch if what changed is not known.
    public void include(long first, long end, Optional<RoaringBitmap> changed) {
        if (first < Math.min(end, viewEnd)) {
            RoaringBitmap stretch = RoaringBitmap.bitmapOfRange(first, Math.min(end, viewEnd));
            changed.ifPresent(stretch::and);
            toSend.or(stretch);
        }
    }

    /// Sends what a receiver that holds exactly `earlier` lacks, as far as it lies in `changed`.
    public void includeDifference(ChunkMap earlier, Optional<RoaringBitmap> changed) {
        var different = new RoaringBitmap();
        view.forEachDifference(earlier, chunk -> {
            boolean sameSlot = view.slot(chunk) == earlier.slot(chunk);
            add(
                    different,
                    chunk,
                    sameSlot ? view.present(chunk) ^ earlier.present(chunk) : Blocks.mask(0, chunkBlocks));
        });
        changed.ifPresent(different::and);
        include(0, Blocks.END, Optional.of(different));
    }

    /// Leaves out the data that the view shares with `earlier`: it was the same at every position between them. Holes
    /// stay in, since a block may have been written and trimmed meanwhile.
    public void excludeShared(ChunkMap earlier) {
        var shared = new RoaringBitmap();
        for (long chunk = nextWithData(0); chunk * chunkBlocks < viewEnd; chunk = nextWithData(chunk + 1)) {
            if (view.slot(chunk) == earlier.slot(chunk)) {
                add(shared, chunk, view.present(chunk));
            }
        }
        toSend.andNot(shared);
    }

    /// @param copiesOnWrite the receiver shares its chunks with a snapshot, and so copies each one that it changes
    public Size measure(boolean copiesOnWrite) {
        long dataBlocks = 0;
        long storedBlocks = 0;
        for (long chunk = nextWithData(0); chunk * chunkBlocks < viewEnd; chunk = nextWithData(chunk + 1)) {
            long present = view.present(chunk) & covered(chunk);
            long stored = copiesOnWrite && present != 0 ? view.present(chunk) : present;
            dataBlocks += Long.bitCount(present);
            storedBlocks += isDense(stored, chunkBlocks) ? chunkBlocks : Long.bitCount(stored);
        }
        return new Size(dataBlocks * BLOCK_BYTES, storedBlocks * BLOCK_BYTES);
    }

    /// Whether it is faster to read or write a whole chunk than each run of these blocks.
    public static boolean isDense(long blocks, int chunkBlocks) {
        return 2 * Long.bitCount(blocks) >= chunkBlocks;
    }

    /// Moves the cursor over about `maxBytes`. The caller has the batch filled, and releases its data.
    public BaseBatch plan(int maxBytes) {
        var holes = new ArrayList<BaseBatch.Hole>();
        var chunks = new ArrayList<BaseBatch.Chunk>();
        int blocks = 0;
        while (!isExhausted() && blocks * BLOCK_BYTES < maxBytes && holes.size() + chunks.size() < MAX_PIECES) {
            blocks += planPiece(holes, chunks);
        }
        // A restore on the same node writes this very buffer, with direct I/O.
        ByteBuf data = Pages.alignedAt(files.allocator(), blocks * BLOCK_BYTES, 0);
        return new BaseBatch(cursor, holes, chunks, new int[blocks], data);
    }

    /// The first chunk from `chunk` on that has data and may have to be sent, or else one past the view.
    private long nextWithData(long chunk) {
        long end = viewEnd / chunkBlocks;
        return view.nextMapped(Math.min(end, Blocks.next(toSend, chunk * chunkBlocks) / chunkBlocks), end);
    }

    private void add(RoaringBitmap blocks, long chunk, long mask) {
        long start = chunk * chunkBlocks;
        Blocks.forEachRun(mask, (index, count) -> blocks.add(start + index, start + index + count));
    }

    /// Moves the cursor over one hole or chunk, and returns how many blocks of data that is.
    private int planPiece(List<BaseBatch.Hole> holes, List<BaseBatch.Chunk> chunks) {
        long next = Blocks.next(toSend, cursor);
        if (next >= viewEnd) {
            holes.add(new BaseBatch.Hole(viewEnd, Blocks.END));
            cursor = Blocks.END;
            return 0;
        }
        long chunk = next / chunkBlocks;
        long covered = covered(chunk);
        if (view.present(chunk) == 0 && covered == Blocks.mask(0, chunkBlocks)) {
            long absent = toSend.nextAbsentValue((int) next);
            long endChunk = (absent < next ? viewEnd : absent) / chunkBlocks;
            cursor = view.nextMapped(chunk, endChunk) * chunkBlocks;
            holes.add(new BaseBatch.Hole(next, cursor));
            return 0;
        }
        long present = covered & view.present(chunk);
        chunks.add(new BaseBatch.Chunk(chunk, covered, present));
        cursor = (chunk + 1) * chunkBlocks;
        return Long.bitCount(present);
    }

    private long covered(long chunk) {
        return Blocks.maskWithin(chunk * chunkBlocks, chunkBlocks, toSend);
    }

    /// Reads a planned batch, and returns whether every block matches its checksum. It blocks.
    public boolean fill(BaseBatch batch) throws IOException {
        for (BaseBatch.Chunk chunk : batch.chunks()) {
            var runs = new ArrayList<Run>();
            Blocks.forEachRun(chunk.present(), (index, count) -> runs.add(new Run(index, count)));
            long address = files.address(view.slot(chunk.index()), 0);
            if (runs.size() > 1 && isDense(chunk.present(), chunkBlocks)) {
                pickRuns(address, runs, batch);
            } else {
                readRuns(address, runs, batch);
            }
        }
        return Blocks.intact(batch.data(), batch.checksums());
    }

    private record Run(int index, int count) {}

    private void readRuns(long address, List<Run> runs, BaseBatch batch) throws IOException {
        for (Run run : runs) {
            int offset = batch.data().writerIndex();
            int length = run.count * BLOCK_BYTES;
            int[] stored = files.read(address + run.index, batch.data().nioBuffer(offset, length));
            System.arraycopy(stored, 0, batch.checksums(), offset / BLOCK_BYTES, run.count);
            batch.data().writerIndex(offset + length);
        }
    }

    private void pickRuns(long address, List<Run> runs, BaseBatch batch) throws IOException {
        ByteBuf whole = files.allocator().directBuffer(files.chunkBytes());
        try {
            int[] stored = files.read(address, whole.nioBuffer(0, files.chunkBytes()));
            for (Run run : runs) {
                System.arraycopy(
                        stored, run.index, batch.checksums(), batch.data().writerIndex() / BLOCK_BYTES, run.count);
                batch.data().writeBytes(whole, run.index * BLOCK_BYTES, run.count * BLOCK_BYTES);
            }
        } finally {
            whole.release();
        }
    }
}
