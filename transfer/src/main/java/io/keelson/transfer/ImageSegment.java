package io.keelson.transfer;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.zip.CRC32C;

/// One mebibyte of an image, without its holes. The checksums are the ones that the stores keep.
///
/// @param nextBlock the image has no data from the end of this segment up to here
/// @param present the blocks that `checksums` and `data` have, counted from `firstBlock`
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record ImageSegment(long firstBlock, long nextBlock, BitSet present, int[] checksums, ByteBuffer data)
        implements Frame {
    public static final int BLOCK_BYTES = 4096;
    public static final int BLOCKS = 256;
    public static final int BYTES = BLOCKS * BLOCK_BYTES;

    /// The size of the largest volume.
    public static final long LARGEST_IMAGE_BYTES = 16L << 40;

    private static final ByteBuffer ZEROS = ByteBuffer.allocate(BLOCK_BYTES);

    public ImageSegment {
        requireStart(firstBlock);
        if (nextBlock < firstBlock + BLOCKS
                || present.length() > BLOCKS
                || checksums.length != present.cardinality()
                || data.remaining() != checksums.length * BLOCK_BYTES) {
            throw new IllegalArgumentException("the parts of the segment at block " + firstBlock + " do not agree");
        }
    }

    /// Drops the blocks that are all zeros, and moves the others together at the start of the buffer.
    ///
    /// @param blocks whole ones, from index 0 to the limit
    public static ImageSegment pack(long firstBlock, ByteBuffer blocks) {
        var present = new BitSet(BLOCKS);
        int packed = 0;
        for (int offset = 0; offset < blocks.limit(); offset += BLOCK_BYTES) {
            if (blocks.slice(offset, BLOCK_BYTES).mismatch(ZEROS) >= 0) {
                present.set(offset / BLOCK_BYTES);
                if (packed < offset) {
                    blocks.put(packed, blocks, offset, BLOCK_BYTES);
                }
                packed += BLOCK_BYTES;
            }
        }
        ByteBuffer data = blocks.slice(0, packed);
        return new ImageSegment(firstBlock, firstBlock + BLOCKS, present, checksumsOf(data), data);
    }

    public boolean isIntact() {
        return Arrays.equals(checksums, checksumsOf(data));
    }

    static void requireStart(long block) {
        if (block < 0 || block >= LARGEST_IMAGE_BYTES / BLOCK_BYTES || block % BLOCKS != 0) {
            throw new IllegalArgumentException("no segment begins at block " + block);
        }
    }

    private static int[] checksumsOf(ByteBuffer data) {
        var checksums = new int[data.remaining() / BLOCK_BYTES];
        var crc = new CRC32C();
        Arrays.setAll(checksums, block -> {
            crc.reset();
            crc.update(data.slice(data.position() + block * BLOCK_BYTES, BLOCK_BYTES));
            return (int) crc.getValue();
        });
        return checksums;
    }
}
