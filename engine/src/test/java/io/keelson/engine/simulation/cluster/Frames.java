package io.keelson.engine.simulation.cluster;

import io.keelson.engine.simulation.fake.CountingAllocator;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.FrameWriter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/// Frames that no node sent.
public final class Frames {
    private Frames() {}

    /// In one buffer on the heap, which counts against no process.
    public static ByteBuf encode(Envelope envelope) {
        return Unpooled.copiedBuffer(
                FrameWriter.encode(envelope, new CountingAllocator()).toArray(ByteBuf[]::new));
    }
}
