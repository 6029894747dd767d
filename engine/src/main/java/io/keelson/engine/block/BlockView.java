package io.keelson.engine.block;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.netty.buffer.ByteBufAllocator;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/// The volume, frozen at one record. It says nothing of where its blocks are stored. Any thread may use it for as long
/// as its owner keeps it, and methods that throw `IOException` block.
///
/// Most readers need only [#read] and [#differenceFrom]. The methods by chunk are for those that make their own
/// batches.
public interface BlockView {
    /// @param damaged the blocks that fail their checksum, which are zeros in `range`
    record Reading(SnapshotRange range, RoaringBitmap damaged) {}

    Geometry geometry();

    ByteBufAllocator allocator();

    long dataBytes();

    /// One past the last block that holds data.
    long endBlock();

    /// At least the blocks that differ in `other`, holes included. It is all of them for a view of another store.
    RoaringBitmap differenceFrom(BlockView other);

    /// The blocks of a chunk that hold data.
    long present(long chunk);

    /// The first chunk with data from `chunk` up to `end`, or else `end`.
    long nextPresent(long chunk, long end);

    /// Appends present blocks of a chunk to a batch's data, with their stored checksums. It verifies nothing.
    void append(long chunk, long mask, BaseBatch batch) throws IOException;

    /// Reads the blocks that a batch names, as [#append] does.
    default void fill(BaseBatch batch) throws IOException {
        for (BaseBatch.Chunk chunk : batch.chunks()) {
            append(chunk.index(), chunk.present(), batch);
        }
    }

    /// Reads and verifies the data from `firstBlock` up to `endBlock`. The caller releases it.
    default Reading read(long firstBlock, long endBlock) throws IOException {
        Geometry geometry = geometry();
        var chunks = new ArrayList<BaseBatch.Chunk>();
        for (long chunk = geometry.chunkOf(firstBlock); chunk < geometry.endChunk(endBlock); chunk++) {
            long covered = geometry.mask(chunk, firstBlock, endBlock);
            long present = present(chunk) & covered;
            if (present != 0) {
                chunks.add(new BaseBatch.Chunk(chunk, covered, present));
            }
        }
        BaseBatch batch = BaseBatch.allocate(endBlock, List.of(), chunks, allocator());
        try {
            fill(batch);
        } catch (IOException failure) {
            batch.data().release();
            throw failure;
        }
        long next = geometry.firstBlock(nextPresent(geometry.chunkOf(endBlock), geometry.chunkOf(Blocks.END)));
        return new Reading(new SnapshotRange(batch, Math.max(endBlock, next), dataBytes()), zeroDamaged(batch));
    }

    private RoaringBitmap zeroDamaged(BaseBatch batch) {
        var damaged = new RoaringBitmap();
        int[] actual = Blocks.checksums(batch.data());
        int packed = 0;
        for (BaseBatch.Chunk chunk : batch.chunks()) {
            for (long left = chunk.present(); left != 0; left &= left - 1, packed++) {
                if (actual[packed] != batch.checksums()[packed]) {
                    damaged.add((int) (geometry().firstBlock(chunk.index()) + Long.numberOfTrailingZeros(left)));
                    batch.data().setZero(packed * BLOCK_BYTES, BLOCK_BYTES);
                    batch.checksums()[packed] = LostBlocks.ZEROS;
                }
            }
        }
        return damaged;
    }
}
