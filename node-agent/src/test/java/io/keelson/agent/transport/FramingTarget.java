package io.keelson.agent.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.fuzz.Choices;
import io.keelson.engine.fuzz.Target;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.host.Network;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/// However a stream is cut into reads, it gives the frames that a plain reading of it does, holds one frame's memory
/// at most, and comes out of the sending queue as it went in.
public final class FramingTarget implements Target {
    private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true, true);

    private record Reading(List<byte[]> frames, boolean refused) {}

    @Override
    public void check(byte[] input) {
        var choices = new Choices(input);
        int readBytes = 1 + choices.below(256);
        byte[] stream = choices.rest();

        Reading expected = readPlainly(ByteBuffer.wrap(stream));
        assertSame(assemble(stream, readBytes), expected);
        assertSame(assemble(send(expected.frames, readBytes), readBytes), new Reading(expected.frames, false));
        assertThat(allocator.metric().usedDirectMemory()).as("bytes leaked").isZero();
        expected.frames.stream().limit(1).forEach(FramingTarget::checkGreeting);
    }

    @Override
    public List<byte[]> seeds() {
        byte[] hello = ByteBufUtil.getBytes(new Hello(Network.Lane.BULK, 7, "node").encode());
        ByteBuf input = Unpooled.buffer().writeByte(3).writeBytes(send(List.of(hello, new byte[0], hello), 64));
        return List.of(ByteBufUtil.getBytes(input.writeInt(FrameAssembler.HEARTBEAT)));
    }

    private static void assertSame(Reading actual, Reading expected) {
        assertThat(actual.refused).as("refused").isEqualTo(expected.refused);
        assertThat(Arrays.deepEquals(actual.frames.toArray(), expected.frames.toArray()))
                .as("the frames are the same")
                .isTrue();
    }

    private static Reading readPlainly(ByteBuffer stream) {
        var frames = new ArrayList<byte[]>();
        while (stream.remaining() >= Integer.BYTES) {
            int length = stream.getInt();
            if (length < FrameAssembler.HEARTBEAT || length > Network.MAX_FRAME_BYTES) {
                return new Reading(frames, true);
            } else if (length > stream.remaining()) {
                break;
            } else if (length != FrameAssembler.HEARTBEAT) {
                frames.add(new byte[length]);
                stream.get(frames.getLast());
            }
        }
        return new Reading(frames, false);
    }

    private Reading assemble(byte[] stream, int readBytes) {
        var assembler = new FrameAssembler(allocator);
        var frames = new ArrayList<byte[]>();
        try {
            for (int at = 0; at < stream.length; at += readBytes) {
                ByteBuf read = Unpooled.wrappedBuffer(stream, at, Math.min(readBytes, stream.length - at));
                for (ByteBuf frame = assembler.next(read); frame != null; frame = assembler.next(read)) {
                    frames.add(ByteBufUtil.getBytes(frame));
                    frame.release();
                }
            }
            assertThat(allocator.metric().usedDirectMemory())
                    .isLessThanOrEqualTo(Network.MAX_FRAME_BYTES + DiskFile.PAGE_BYTES);
            return new Reading(frames, false);
        } catch (ProtocolException _) {
            return new Reading(frames, true);
        } finally {
            assembler.discard();
        }
    }

    private byte[] send(List<byte[]> frames, int recordBytes) {
        var queue = new FrameQueue(allocator);
        for (byte[] frame : frames) {
            queue.addFrame(List.of(allocator.directBuffer(frame.length).writeBytes(frame)));
        }
        ByteBuf sent = Unpooled.buffer();
        ByteBuf scratch = allocator.directBuffer(recordBytes, recordBytes);
        while (queue.queuedBytes() > 0) {
            int before = sent.writerIndex();
            queue.skip(sent.writeBytes(queue.peek(scratch)).writerIndex() - before);
        }
        scratch.release();
        return ByteBufUtil.getBytes(sent);
    }

    private static void checkGreeting(byte[] frame) {
        try {
            assertThat(Hello.decode(Unpooled.wrappedBuffer(frame)).node()).hasSizeBetween(1, 253);
        } catch (ProtocolException refused) {
            assertThat(refused.getMessage()).isNotBlank();
        }
    }
}
