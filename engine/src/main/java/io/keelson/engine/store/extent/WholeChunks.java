package io.keelson.engine.store.extent;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.Blocks;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/// The chunks of a base batch that replace all that the learner has there. They go to fresh slots in large direct
/// writes, with zeros for their holes, which is far faster than writing run by run.
public final class WholeChunks {
    private final Extent extent;
    private final BaseBatch batch;
    private final List<Placed> placed = new ArrayList<>();

    /// @param packed where the chunk's blocks start in the batch
    private record Placed(long sent, int packed, int slot) {}

    public WholeChunks(Extent extent, BaseBatch batch) {
        this.extent = extent;
        this.batch = batch;
    }

    public void add(BaseBatch.Chunk chunk, int packed, long present) {
        int slot = extent.slots.allocate();
        extent.map.set(chunk.index(), slot, present);
        extent.slots.release(slot);
        placed.add(new Placed(chunk.present(), packed, slot));
    }

    public void plan() {
        if (!placed.isEmpty()) {
            extent.add(this::write);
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
                files.writeChecksums(
                        files.address(slots[index], 0), checksums, index * extent.chunkBlocks, extent.chunkBlocks);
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
