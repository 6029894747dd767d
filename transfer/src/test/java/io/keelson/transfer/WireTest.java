package io.keelson.transfer;

import static io.keelson.transfer.ImageSegment.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.authority.Position;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class WireTest {
    private static final List<Frame> WITHOUT_DATA = List.of(
            new Frame.Open("demo-export-1"),
            new Frame.Opened(new Position(3, 9), 1L << 44, 4096, new UncommittedTail(2, 8192, true)),
            new Frame.Read(512),
            new Frame.Seal(5000, 8192),
            new Frame.Stored(),
            new Frame.Refused("the disk is full", true));

    private static ByteBuffer encode(Frame frame) {
        return ByteBuffer.allocate(Wire.MOST_FRAME_BYTES)
                .put(Wire.head(frame))
                .put(frame.data().duplicate())
                .flip();
    }

    /// Blocks 1 and 255 hold data, each in one byte.
    private static ImageSegment sample() {
        return ImageSegment.pack(
                256,
                ByteBuffer.allocate(ImageSegment.BYTES)
                        .put(BLOCK_BYTES, (byte) 1)
                        .put(ImageSegment.BYTES - 1, (byte) 2));
    }

    @Test
    void everyFrameComesBackAsItWas() throws ProtocolException {
        for (Frame frame : WITHOUT_DATA) {
            assertThat(Wire.decode(encode(frame))).isEqualTo(frame);
        }
        var segment = (ImageSegment) Wire.decode(encode(sample()));

        assertThat(segment.present().stream()).containsExactly(1, 255);
        assertThat(segment.data())
                .isEqualTo(ByteBuffer.allocate(2 * BLOCK_BYTES).put(0, (byte) 1).put(2 * BLOCK_BYTES - 1, (byte) 2));
    }

    @Test
    void dataThatChangedOnItsWayIsRefused() {
        ByteBuffer bytes = encode(sample());
        bytes.put(bytes.limit() - 100, (byte) 9);

        assertThatThrownBy(() -> Wire.decode(bytes))
                .isInstanceOf(ProtocolException.class)
                .hasMessageContaining("damaged");
    }

    @Test
    void aReadOutsideAnyVolumeIsRefused() {
        for (long block : List.of(-256L, 1L, 1L << 32)) {
            ByteBuffer bytes = encode(new Frame.Read(0)).putLong(1, block);

            assertThatThrownBy(() -> Wire.decode(bytes)).isInstanceOf(ProtocolException.class);
        }
    }

    @Test
    void aFrameThatIsCutOrChangedIsRefusedOrWellFormed() {
        var random = new SplittableRandom(1);
        int refused = 0;
        for (int round = 0; round < 500; round++) {
            ByteBuffer bytes =
                    encode(round % 2 == 0 ? sample() : WITHOUT_DATA.get(random.nextInt(WITHOUT_DATA.size())));
            bytes.put(random.nextInt(Math.min(64, bytes.limit())), (byte) random.nextInt());
            bytes.limit(bytes.limit() + random.nextInt(-1, 2));
            try {
                Frame frame = Wire.decode(bytes);
                assertThat(encode(Wire.decode(encode(frame)))).isEqualTo(encode(frame));
            } catch (ProtocolException _) {
                refused++;
            }
        }
        assertThat(refused).isBetween(250, 499);
    }
}
