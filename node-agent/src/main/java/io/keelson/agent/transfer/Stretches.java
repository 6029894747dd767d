package io.keelson.agent.transfer;

import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.SnapshotRange;
import io.keelson.transfer.ImageSegment;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/// Translates between the store's ranges, which go by chunks, and the stretches of a transfer. No data is copied.
final class Stretches {
    private Stretches() {}

    static ImageSegment of(long firstBlock, SnapshotRange range, int chunkBlocks) {
        BaseBatch batch = range.batch();
        var present = new BitSet(ImageSegment.BLOCKS);
        for (BaseBatch.Chunk chunk : batch.chunks()) {
            int start = (int) (chunk.index() * chunkBlocks - firstBlock);
            Blocks.forEach(chunk.present(), index -> present.set(start + index));
        }
        return new ImageSegment(
                firstBlock,
                range.nextBlock(),
                present,
                batch.checksums(),
                batch.data().nioBuffer());
    }

    /// @param frame what the stretch was decoded from
    static SnapshotRange toRange(ImageSegment stretch, ByteBuf frame, int chunkBlocks) {
        var chunks = new ArrayList<BaseBatch.Chunk>();
        for (int start = 0; start < ImageSegment.BLOCKS; start += chunkBlocks) {
            long[] mask = stretch.present().get(start, start + chunkBlocks).toLongArray();
            if (mask.length > 0) {
                long index = (stretch.firstBlock() + start) / chunkBlocks;
                chunks.add(new BaseBatch.Chunk(index, Blocks.mask(0, chunkBlocks), mask[0]));
            }
        }
        int bytes = stretch.data().remaining();
        ByteBuf data = frame.slice(frame.writerIndex() - bytes, bytes);
        long endBlock = stretch.firstBlock() + ImageSegment.BLOCKS;
        return new SnapshotRange(new BaseBatch(endBlock, List.of(), chunks, stretch.checksums(), data), endBlock, 0);
    }
}
