package io.keelson.engine.block;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import java.nio.ByteBuffer;

/// What one replica has of one region.
///
/// @param present the blocks that hold data
/// @param damaged those of them that have to be written again
/// @param checksums as stored, one for each block of the region
/// @param data the whole region as it was read, damage included; empty unless it was asked for
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record RegionCopy(long index, long present, long damaged, int[] checksums, byte[] data) {
    /// The checksum that a block's data has, whatever is stored for it.
    public int actualChecksum(int block) {
        return Blocks.checksum(block(block));
    }

    public ByteBuffer block(int block) {
        return ByteBuffer.wrap(data).slice(block * BLOCK_BYTES, BLOCK_BYTES);
    }

    /// The present blocks whose data matches their checksum.
    public long intact() {
        return Blocks.select(present, block -> actualChecksum(block) == checksums[block]);
    }

    @Override
    public String toString() {
        return "RegionCopy[index=%d, present=%x, damaged=%x]".formatted(index, present, damaged);
    }

    /// The same data, as an offer of some of its blocks.
    public RegionCopy only(long blocks) {
        return new RegionCopy(index, present & blocks, 0, checksums, data);
    }
}
