package io.keelson.engine.block;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;

/// How a rebuild passes on a block that has no good copy: as zeros, under a checksum that zeros do not have. The
/// damaged bytes are never copied, and the block fails on the learner as it does on the primary.
public final class LostBlocks {
    private static final int MARK = 0;
    /// The checksum of a block of zeros.
    public static final int ZEROS = Blocks.checksum(ByteBuffer.allocate(BLOCK_BYTES));

    private LostBlocks() {}

    /// Marks each block that fails its checksum.
    public static void markDamaged(ByteBuf data, int[] checksums) {
        int[] actual = Blocks.checksums(data);
        for (int block = 0; block < checksums.length; block++) {
            if (actual[block] != checksums[block]) {
                data.setZero(data.readerIndex() + block * BLOCK_BYTES, BLOCK_BYTES);
                checksums[block] = MARK;
            }
        }
    }

    /// Whether a block is marked, among blocks that are all intact or marked.
    public static boolean isMarked(ByteBuf data, int[] checksums, int block) {
        return checksums[block] == MARK
                && Blocks.checksum(data.nioBuffer(data.readerIndex() + block * BLOCK_BYTES, BLOCK_BYTES)) == ZEROS;
    }

    public static boolean anyMarked(BaseBatch batch) {
        return IntStream.range(0, batch.checksums().length)
                .anyMatch(block -> isMarked(batch.data(), batch.checksums(), block));
    }

    public static boolean intactOrMarked(ByteBuf data, int[] checksums) {
        int[] actual = Blocks.checksums(data);
        return actual.length == checksums.length
                && IntStream.range(0, actual.length)
                        .allMatch(block -> actual[block] == checksums[block] || isMarked(data, checksums, block));
    }
}
