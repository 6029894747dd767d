package io.keelson.agent.transport;

import io.keelson.engine.host.Network;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;

/// Frames that wait to be encrypted, as one stream of bytes in which a length precedes each. The parts' indexes are
/// left alone, since the same buffer may be queued for several nodes.
final class FrameQueue {
    /// The least buffer that a sender makes, and its share of the far smaller heap.
    static final int PART_WEIGHT_BYTES = 2 << 10;

    private final ByteBufAllocator allocator;
    private final Queue<ByteBuf> parts = new ArrayDeque<>();
    private int takenFromFirst;
    private long queuedBytes;

    FrameQueue(ByteBufAllocator allocator) {
        this.allocator = allocator;
    }

    void addFrame(List<ByteBuf> frame) {
        long length = 0;
        for (ByteBuf part : frame) {
            length += part.readableBytes();
        }
        if (length > Network.MAX_FRAME_BYTES) {
            throw new IllegalArgumentException("a frame of " + length + " bytes is over the limit");
        }
        addLength((int) length);
        for (ByteBuf part : frame) {
            if (part.isReadable()) {
                parts.add(part);
            } else {
                part.release();
            }
        }
        queuedBytes += length;
    }

    void addHeartbeat() {
        addLength(FrameAssembler.HEARTBEAT);
    }

    long queuedBytes() {
        return queuedBytes;
    }

    /// About how much memory it holds.
    long weightBytes() {
        return queuedBytes + (long) parts.size() * PART_WEIGHT_BYTES;
    }

    /// The next bytes, as many as `scratch` holds, until [#skip]. They are copied there only if they are in pieces.
    ByteBuffer peek(ByteBuf scratch) {
        int wanted = (int) Math.min(queuedBytes, scratch.capacity());
        ByteBuf first = parts.element();
        if (first.readableBytes() - takenFromFirst >= wanted && first.isDirect()) {
            ByteBuffer[] pieces = first.nioBuffers(first.readerIndex() + takenFromFirst, wanted);
            if (pieces.length == 1) {
                return pieces[0];
            }
        }
        scratch.clear();
        int taken = takenFromFirst;
        for (ByteBuf part : parts) {
            int count = Math.min(part.readableBytes() - taken, wanted - scratch.writerIndex());
            scratch.writeBytes(part, part.readerIndex() + taken, count);
            if (scratch.writerIndex() == wanted) {
                break;
            }
            taken = 0;
        }
        return scratch.internalNioBuffer(0, wanted);
    }

    void skip(int count) {
        queuedBytes -= count;
        takenFromFirst += count;
        while (!parts.isEmpty() && takenFromFirst >= parts.element().readableBytes()) {
            ByteBuf part = parts.remove();
            takenFromFirst -= part.readableBytes();
            part.release();
        }
    }

    void discard() {
        parts.forEach(ByteBuf::release);
        parts.clear();
        takenFromFirst = 0;
        queuedBytes = 0;
    }

    private void addLength(int length) {
        parts.add(allocator.directBuffer(Integer.BYTES).writeInt(length));
        queuedBytes += Integer.BYTES;
    }
}
