package io.keelson.engine.store.offline;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.SnapshotRange;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.store.extent.ChunkMap;
import io.keelson.engine.store.extent.ExtentFiles;
import io.keelson.engine.store.wal.LogEntry;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.roaringbitmap.RoaringBitmap;

/// The blocks of a [ClosedStore] at one record: a map of the checkpoint, under the records that came after it. What
/// those records have changed in the data file since, they also cover here. Any thread may read it.
public final class ClosedView {
    private final ExtentFiles files;
    private final int chunkBlocks;
    private final ChunkMap map;
    private final NavigableMap<Long, Place> written = new TreeMap<>();

    /// A record whose data is no longer in memory.
    ///
    /// @param endOffset where the record ends in its segment, and with it the data of a small write
    public record Logged(LogEntry entry, DiskFile segment, long endOffset) {}

    private record Place(DiskFile file, long offset, int checksum) {}

    /// @param damaged the blocks that fail their checksum, which are zeros in `range`
    public record Reading(SnapshotRange range, RoaringBitmap damaged) {}

    ClosedView(ExtentFiles files, ChunkMap base, List<Logged> records) {
        this.files = files;
        this.chunkBlocks = files.chunkBlocks();
        this.map = base.freeze();
        for (Logged logged : records) {
            switch (logged.entry.change()) {
                case Change.Write write -> note(logged, write);
                case Change.Zero zero -> clear(zero.firstBlock(), zero.endBlock());
                case Change.Mark _ -> {}
            }
        }
    }

    private void note(Logged logged, Change.Write write) {
        clear(write.firstBlock(), write.endBlock());
        for (int index = 0; index < write.blockCount(); index++) {
            int checksum = write.checksums()[index];
            Place place;
            if (logged.entry.inSlots()) {
                long address = files.address(logged.entry.slots[index / chunkBlocks], index % chunkBlocks);
                place = new Place(files.data(), address * BLOCK_BYTES, checksum);
            } else {
                place = new Place(
                        logged.segment, logged.endOffset - write.weight() + (long) index * BLOCK_BYTES, checksum);
            }
            written.put(write.firstBlock() + index, place);
        }
    }

    private void clear(long first, long end) {
        written.subMap(first, end).clear();
        long endChunk = Math.ceilDiv(end, chunkBlocks);
        long chunk = map.nextMapped(first / chunkBlocks, endChunk);
        for (; chunk < endChunk; chunk = map.nextMapped(chunk + 1, endChunk)) {
            long cleared = Blocks.maskWithin(chunk * chunkBlocks, chunkBlocks, first, end);
            map.set(chunk, map.slot(chunk), map.present(chunk) & ~cleared);
        }
    }

    public int chunkBlocks() {
        return chunkBlocks;
    }

    /// It walks the whole map.
    public long dataBytes() {
        return map.dataBytes() + (long) written.size() * BLOCK_BYTES;
    }

    /// One past the last block that holds data.
    public long endBlock() {
        return Math.max(map.endBlock(chunkBlocks), written.isEmpty() ? 0 : written.lastKey() + 1);
    }

    /// Reads whole chunks. It blocks, and the caller releases the data.
    public Reading read(long firstBlock, long endBlock) throws IOException {
        var chunks = new ArrayList<BaseBatch.Chunk>();
        int blocks = 0;
        for (long chunk = firstBlock / chunkBlocks; chunk * chunkBlocks < endBlock; chunk++) {
            long present = map.present(chunk);
            for (long block : writtenIn(chunk).keySet()) {
                present |= 1L << (block % chunkBlocks);
            }
            if (present != 0) {
                chunks.add(new BaseBatch.Chunk(chunk, Blocks.mask(0, chunkBlocks), present));
                blocks += Long.bitCount(present);
            }
        }
        ByteBuf data = files.allocator().directBuffer(blocks * BLOCK_BYTES);
        var batch = new BaseBatch(endBlock, List.of(), chunks, new int[blocks], data);
        var damaged = new RoaringBitmap();
        try {
            for (BaseBatch.Chunk chunk : chunks) {
                fill(chunk, batch, damaged);
            }
        } catch (IOException failure) {
            data.release();
            throw failure;
        }
        return new Reading(new SnapshotRange(batch, nextBlock(endBlock), 0), damaged);
    }

    private long nextBlock(long from) {
        long limit = Objects.requireNonNullElse(written.ceilingKey(from), Blocks.END);
        return map.nextMapped(from / chunkBlocks, limit / chunkBlocks) * chunkBlocks;
    }

    private Map<Long, Place> writtenIn(long chunk) {
        return written.subMap(chunk * chunkBlocks, (chunk + 1) * chunkBlocks);
    }

    private void fill(BaseBatch.Chunk chunk, BaseBatch batch, RoaringBitmap damaged) throws IOException {
        ByteBuf whole = files.allocator().directBuffer(files.chunkBytes());
        try {
            ByteBuffer blocks = whole.nioBuffer(0, files.chunkBytes());
            int[] stored = load(chunk.index(), blocks);
            Blocks.forEach(chunk.present(), index -> {
                ByteBuffer block = blocks.slice(index * BLOCK_BYTES, BLOCK_BYTES);
                if (Blocks.checksum(block.duplicate()) != stored[index]) {
                    damaged.add((int) (chunk.index() * chunkBlocks + index));
                    block.put(0, new byte[BLOCK_BYTES]);
                    stored[index] = Blocks.checksum(block.duplicate());
                }
                batch.checksums()[batch.data().writerIndex() / BLOCK_BYTES] = stored[index];
                batch.data().writeBytes(block);
            });
        } finally {
            whole.release();
        }
    }

    /// Returns the checksums that the blocks should have.
    private int[] load(long chunk, ByteBuffer blocks) throws IOException {
        int[] stored = map.present(chunk) == 0
                ? new int[chunkBlocks]
                : files.read(files.address(map.slot(chunk), 0), blocks.duplicate());
        for (Map.Entry<Long, Place> entry : writtenIn(chunk).entrySet()) {
            int index = (int) (entry.getKey() % chunkBlocks);
            Place place = entry.getValue();
            place.file.read(place.offset, blocks.slice(index * BLOCK_BYTES, BLOCK_BYTES));
            stored[index] = place.checksum;
        }
        return stored;
    }
}
