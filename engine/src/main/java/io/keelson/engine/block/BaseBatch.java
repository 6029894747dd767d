package io.keelson.engine.block;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.host.Pages;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.Arrays;
import java.util.List;

/// A stretch of a rebuild's base. It brings every block that has to be sent, from the last batch's end up to
/// `endBlock`.
@SuppressWarnings("ArrayRecordComponent") // As in a write: never compared.
public record BaseBatch(long endBlock, List<Hole> holes, List<Region> regions, int[] checksums, ByteBuf data) {
    /// Holes are sent, never skipped: the learner may have old data there (R8).
    public record Hole(long firstBlock, long endBlock) {}

    /// The blocks of `covered` that are not in `present` are holes. The others are next in `checksums` and `data`.
    public record Region(long index, long covered, long present) {}

    /// A batch with room for the blocks of `regions`. The caller fills it, and releases its data.
    public static BaseBatch allocate(
            long endBlock, List<Hole> holes, List<Region> regions, ByteBufAllocator allocator) {
        int blocks = regions.stream()
                .mapToInt(region -> Long.bitCount(region.present))
                .sum();
        // A restore on the same node writes this very buffer, with direct I/O.
        return new BaseBatch(
                endBlock, holes, regions, new int[blocks], Pages.alignedAt(allocator, blocks * BLOCK_BYTES, 0));
    }

    /// `count` of its blocks, from the one at `packed` on, as a record.
    public Change.Write write(long firstBlock, int packed, int count) {
        return new Change.Write(
                firstBlock,
                Arrays.copyOfRange(checksums, packed, packed + count),
                data.slice(data.readerIndex() + packed * BLOCK_BYTES, count * BLOCK_BYTES));
    }
}
