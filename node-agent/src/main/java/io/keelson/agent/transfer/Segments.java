package io.keelson.agent.transfer;

import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.block.SnapshotRange;
import io.keelson.transfer.ImageSegment;
import io.netty.buffer.ByteBuf;

/// Translates between the engine's ranges and the segments of a transfer. No data is copied.
final class Segments {
    private Segments() {}

    static ImageSegment of(long firstBlock, SnapshotRange range, Geometry geometry) {
        BaseBatch batch = range.batch();
        var present = geometry.presentBlocks(range, firstBlock);
        var data = batch.data().nioBuffer();
        return new ImageSegment(firstBlock, range.nextBlock(), present, batch.checksums(), data);
    }

    /// @param frame what the segment was decoded from
    static SnapshotRange toRange(ImageSegment segment, ByteBuf frame, Geometry geometry) {
        int bytes = segment.data().remaining();
        ByteBuf data = frame.slice(frame.writerIndex() - bytes, bytes);
        long first = segment.firstBlock();
        return geometry.range(first, first + ImageSegment.BLOCKS, segment.present(), segment.checksums(), data);
    }
}
