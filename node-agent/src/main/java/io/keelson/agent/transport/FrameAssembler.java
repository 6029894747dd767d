package io.keelson.agent.transport;

import io.keelson.engine.host.Network;
import io.keelson.engine.host.Pages;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/// Cuts a stream into frames. Each gets a buffer of its own final size, so one that is retained pins nothing else.
final class FrameAssembler {
    /// In place of a length: a sign of life, and no frame.
    static final int HEARTBEAT = -1;

    /// A larger frame ends on a page boundary, so that the payload at its tail is ready for direct I/O.
    private static final int ALIGNED_ABOVE_BYTES = 128 << 10;

    private final ByteBufAllocator allocator;
    private int maxFrameBytes = Network.MAX_FRAME_BYTES;
    private int length;
    private int lengthBytesSeen;
    private @Nullable ByteBuf frame;

    FrameAssembler(ByteBufAllocator allocator) {
        this.allocator = allocator;
    }

    /// Applies from the next frame on.
    void limitFrames(int bytes) {
        maxFrameBytes = bytes;
    }

    /// The frame that is arriving. The next bytes may be appended to it directly.
    @Nullable
    ByteBuf partial() {
        return frame;
    }

    /// Consumes `input` up to the end of a frame, and hands that over. Null means that more input is needed.
    @Nullable
    ByteBuf next(ByteBuf input) throws ProtocolException {
        while (frame == null && input.isReadable()) {
            length = length << Byte.SIZE | input.readUnsignedByte();
            if (++lengthBytesSeen == Integer.BYTES) {
                lengthBytesSeen = 0;
                frame = length == HEARTBEAT ? null : allocate();
            }
        }
        ByteBuf arriving = frame;
        if (arriving == null) {
            return null;
        }
        arriving.writeBytes(input, Math.min(input.readableBytes(), arriving.writableBytes()));
        if (arriving.isWritable()) {
            return null;
        }
        frame = null;
        return arriving;
    }

    void discard() {
        if (frame != null) {
            frame.release();
            frame = null;
        }
    }

    private ByteBuf allocate() throws ProtocolException {
        if (length < 0 || length > maxFrameBytes) {
            throw new ProtocolException(
                    "a frame has %d bytes; the limit is %d".formatted(Integer.toUnsignedLong(length), maxFrameBytes));
        }
        return length > ALIGNED_ABOVE_BYTES
                ? Pages.alignedAt(allocator, length, length)
                : allocator.directBuffer(length, length);
    }
}
