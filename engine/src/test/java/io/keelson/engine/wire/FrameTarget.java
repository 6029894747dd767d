package io.keelson.engine.wire;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.block.Geometry;
import io.keelson.engine.fuzz.Target;
import io.keelson.engine.simulation.Simulation;
import io.keelson.engine.simulation.cluster.Watcher;
import io.keelson.engine.simulation.fake.CountingAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeMap;
import java.util.zip.CRC32C;

/// A frame is refused as malformed, or else is one that this code could have written, and brings no block that fails
/// its checksum. The seeds carry blocks with their checksums, which cover nothing else, so the fuzzer gets past them.
public final class FrameTarget implements Target {
    private static final Geometry GEOMETRY = new Geometry(4);
    private static final int SIMULATIONS = 100;
    private static final int MAX_SEED_BYTES = 3 * BLOCK_BYTES;

    @Override
    public void check(byte[] input) throws Exception {
        ByteBuf frame = Unpooled.wrappedBuffer(input.clone());
        Envelope envelope;
        try {
            envelope = FrameReader.decode(frame, GEOMETRY);
        } catch (FrameReader.MalformedFrameException refused) {
            assertThat(frame.refCnt()).isOne();
            return;
        }
        checkBlocksIn(envelope.message());
        byte[] written = encode(envelope);
        assertThat(frame.refCnt()).as("references to the frame").isOne();
        assertThat(encode(FrameReader.decode(Unpooled.wrappedBuffer(written), GEOMETRY)))
                .isEqualTo(written);
    }

    /// One frame of each kind and length that the simulator sends.
    @Override
    public List<byte[]> seeds() {
        var seen = new TreeMap<String, byte[]>();
        var collector = new Watcher() {
            @Override
            public void frameSent(String from, String to, Envelope envelope) {
                byte[] frame = encode(envelope);
                if (frame.length <= MAX_SEED_BYTES) {
                    seen.putIfAbsent(envelope.message().getClass().getName() + frame.length, frame);
                }
            }
        };
        for (int seed = 0; seed < SIMULATIONS; seed++) {
            Simulation.watch(seed, collector);
        }
        return List.copyOf(seen.values());
    }

    private static byte[] encode(Envelope envelope) {
        var allocator = new CountingAllocator();
        ByteBuf whole = Unpooled.buffer();
        for (ByteBuf part : FrameWriter.encode(envelope, allocator)) {
            whole.writeBytes(part);
            part.release();
        }
        assertThat(allocator.live()).as("buffers leaked").isZero();
        return ByteBufUtil.getBytes(whole);
    }

    /// By reflection, so that it covers any record with checksums beside data, like [Change.Write].
    private static void checkBlocksIn(Object value) throws ReflectiveOperationException {
        var parts = new ArrayList<Object>();
        if (value instanceof List<?> list) {
            parts.addAll(list);
        } else if (value instanceof Record) {
            for (RecordComponent component : value.getClass().getRecordComponents()) {
                component.getAccessor().setAccessible(true);
                parts.add(component.getAccessor().invoke(value));
            }
        }
        for (int index = 0; index < parts.size(); index++) {
            if (index > 0 && parts.get(index - 1) instanceof int[] sums && parts.get(index) instanceof ByteBuf data) {
                assertThat(checksumsOf(data)).isEqualTo(sums);
            }
            checkBlocksIn(parts.get(index));
        }
    }

    private static int[] checksumsOf(ByteBuf data) {
        var sums = new int[Math.ceilDiv(data.readableBytes(), BLOCK_BYTES)];
        Arrays.setAll(sums, block -> {
            var crc = new CRC32C();
            crc.update(data.nioBuffer(data.readerIndex() + block * BLOCK_BYTES, BLOCK_BYTES));
            return (int) crc.getValue();
        });
        return sums;
    }
}
