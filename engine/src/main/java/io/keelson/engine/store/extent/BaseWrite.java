package io.keelson.engine.store.extent;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.Blocks;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.roaringbitmap.RoaringBitmap;

/// Adds one batch of a rebuild's base to the extent's batch. Chunks that replace all that the learner has there go to
/// fresh slots in large direct writes, with zeros for their holes, which is far faster than writing run by run.
public final class BaseWrite {
    private final Extent extent;
    private final BaseBatch batch;
    private final List<Placed> placed = new ArrayList<>();

    /// @param packed where the chunk's blocks start in the batch
    private record Placed(long sent, int packed, int slot) {}

    private BaseWrite(Extent extent, BaseBatch batch) {
        this.extent = extent;
        this.batch = batch;
    }

    /// Takes over a reference to the batch's data, and returns how many bytes it will store.
    ///
    /// @param spared the blocks to leave as they are
    public static long plan(Extent extent, BaseBatch batch, RoaringBitmap spared) {
        extent.releaseAfterBatch(batch.data());
        batch.holes().forEach(hole -> extent.zero(hole.firstBlock(), hole.endBlock(), spared));
        long carriedBefore = extent.carriedBytes();
        var write = new BaseWrite(extent, batch);
        int packed = 0;
        for (BaseBatch.Region chunk : batch.regions()) {
            write.plan(chunk, packed, extent.geometry.mask(chunk.index(), spared));
            packed += Long.bitCount(chunk.present());
        }
        if (!write.placed.isEmpty()) {
            extent.add(write::write);
        }
        return batch.data().readableBytes() + extent.carriedBytes() - carriedBefore;
    }

    private void plan(BaseBatch.Region chunk, int packed, long skipped) {
        long covered = chunk.covered() & ~skipped;
        long present = chunk.present() & ~skipped;
        if ((extent.map.present(chunk.index()) & ~covered) == 0 && extent.geometry.isDense(present)) {
            int slot = extent.slots.allocate();
            extent.map.set(chunk.index(), slot, present);
            extent.slots.release(slot);
            placed.add(new Placed(chunk.present(), packed, slot));
            return;
        }
        extent.zero(chunk.index(), covered & ~present);
        if (present != 0) {
            IntUnaryOperator sourceIndex = index -> packed + Blocks.countBelow(chunk.present(), index);
            extent.write(chunk.index(), present, batch.data(), batch.checksums(), sourceIndex);
        }
    }

    private void write() throws IOException {
        ExtentFiles files = extent.files;
        int[] slots = placed.stream().mapToInt(Placed::slot).toArray();
        int[] checksums = new int[slots.length * extent.chunkBlocks];
        ByteBuf chunks = files.allocator().directBuffer(slots.length * files.chunkBytes());
        try {
            for (int index = 0; index < slots.length; index++) {
                unpack(placed.get(index), index * extent.chunkBlocks, chunks, checksums);
                long address = files.address(slots[index], 0);
                files.checksums().write(address, checksums, index * extent.chunkBlocks, extent.chunkBlocks);
            }
            files.writeSlots(slots, chunks.nioBuffer(0, slots.length * files.chunkBytes()));
        } finally {
            chunks.release();
        }
    }

    private void unpack(Placed chunk, int start, ByteBuf chunks, int[] checksums) {
        Blocks.forEachRun(
                Blocks.mask(0, extent.chunkBlocks) & ~chunk.sent,
                (index, count) -> chunks.setZero((start + index) * BLOCK_BYTES, count * BLOCK_BYTES));
        Blocks.forEachRun(chunk.sent, (index, count) -> {
            int source = chunk.packed + Blocks.countBelow(chunk.sent, index);
            int offset = batch.data().readerIndex() + source * BLOCK_BYTES;
            chunks.setBytes((start + index) * BLOCK_BYTES, batch.data().nioBuffer(offset, count * BLOCK_BYTES));
            System.arraycopy(batch.checksums(), source, checksums, start + index, count);
        });
    }
}
