package io.keelson.agent.store;

import static io.keelson.agent.store.Blocks.BLOCK_BYTES;

import io.keelson.agent.host.Disk;
import io.keelson.authority.Position;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.roaringbitmap.RoaringBitmap;

/// The sending end of a rebuild's base: a frozen view, and the blocks of it that the learner lacks.
public final class BaseSource {
    private static final int MAX_PIECES = 4096;

    private final StoreWork work;
    private final Disk disk;
    private final Extent extent;
    private final long spareBytes;
    private final long copiedBefore;
    private final ExtentFiles files;
    private final int chunkBlocks;
    private final ChunkMap view;
    private final Position position;

    /// The view has no data from this block on, so the rest is one hole whatever has changed.
    private final long viewEnd;

    private final RoaringBitmap toSend = new RoaringBitmap();
    private long totalBytes;
    private long reservationBytes;
    private long cursor;

    /// The owner, and each read in flight.
    private int holders = 1;

    BaseSource(StoreWork work, StoreSettings settings, Disk disk, Extent extent, Position position) {
        this.work = work;
        this.disk = disk;
        this.extent = extent;
        this.spareBytes = 2 * settings.checkpointBytes();
        this.copiedBefore = extent.copiedBytes();
        this.files = extent.files;
        this.chunkBlocks = extent.chunkBlocks;
        this.view = extent.map.freeze();
        this.position = position;
        this.viewEnd = Math.min(Blocks.END, view.endChunk() * chunkBlocks);
    }

    public Position position() {
        return position;
    }

    public long totalBytes() {
        return totalBytes;
    }

    /// The most disk space that the learner needs to store it.
    public long reservationBytes() {
        return reservationBytes;
    }

    public boolean isExhausted() {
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

    void measure(Runnable done) {
        work.run(
                () -> {
                    long end = viewEnd / chunkBlocks;
                    for (long chunk = view.nextMapped(0, end); chunk < end; chunk = view.nextMapped(chunk + 1, end)) {
                        long present = view.present(chunk) & covered(chunk);
                        totalBytes += (long) Long.bitCount(present) * BLOCK_BYTES;
                        int stored = isDense(present, chunkBlocks) ? chunkBlocks : Long.bitCount(present);
                        reservationBytes += (long) stored * BLOCK_BYTES;
                    }
                },
                done);
    }

    /// Whether it is faster to read or write a whole chunk than each run of these blocks.
    static boolean isDense(long blocks, int chunkBlocks) {
        return 2 * Long.bitCount(blocks) >= chunkBlocks;
    }

    /// Reads about `maxBytes` more, or says why it cannot. One read runs at a time.
    public void read(int maxBytes, Consumer<BaseBatch> done, Consumer<String> failed) {
        view.releaseBelow(cursor / chunkBlocks);
        boolean costly = extent.copiedBytes() - copiedBefore > spareBytes / 2;
        var holes = new ArrayList<BaseBatch.Hole>();
        var chunks = new ArrayList<BaseBatch.Chunk>();
        int blocks = 0;
        while (!isExhausted() && blocks * BLOCK_BYTES < maxBytes && holes.size() + chunks.size() < MAX_PIECES) {
            blocks += planPiece(holes, chunks);
        }
        ByteBuf data = files.allocator().directBuffer(blocks * BLOCK_BYTES);
        var batch = new BaseBatch(cursor, holes, chunks, new int[blocks], data);
        holders++;
        work.compute(
                () -> read(batch, costly), problem -> problem.ifPresentOrElse(failed, () -> done.accept(batch)), () -> {
                    data.release();
                    release();
                });
    }

    /// Lets go of the view, once the reads in flight have ended.
    public void release() {
        if (--holders == 0) {
            view.release();
        }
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

    /// A view gives way before the chunks that it keeps alive fill the disk (R5). The next session resumes.
    private Optional<String> read(BaseBatch batch, boolean costly) throws IOException {
        if (costly && disk.freeBytes() < spareBytes) {
            return Optional.of("the frozen view was about to fill the primary's disk");
        }
        return fill(batch)
                ? Optional.empty()
                : Optional.of("a block on the primary fails its checksum. Promote another replica, or overwrite it.");
    }

    private boolean fill(BaseBatch batch) throws IOException {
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
