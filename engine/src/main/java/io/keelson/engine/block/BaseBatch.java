package io.keelson.engine.block;

import io.netty.buffer.ByteBuf;
import java.util.List;

/// A stretch of a rebuild's base. It brings every block that has to be sent, from the last batch's end up to
/// `endBlock`.
@SuppressWarnings("ArrayRecordComponent") // As in a write: never compared.
public record BaseBatch(long endBlock, List<Hole> holes, List<Chunk> chunks, int[] checksums, ByteBuf data) {
    /// Holes are sent, never skipped: the learner may have old data there (R8).
    public record Hole(long firstBlock, long endBlock) {}

    /// The blocks of `covered` that are not in `present` are holes. The others are next in `checksums` and `data`.
    public record Chunk(long index, long covered, long present) {}
}
