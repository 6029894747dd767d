package io.keelson.agent.nbd;

import static io.keelson.agent.nbd.RawClient.DISCONNECT;
import static io.keelson.agent.nbd.RawClient.FLUSH;
import static io.keelson.agent.nbd.RawClient.READ;
import static io.keelson.agent.nbd.RawClient.TRIM;
import static io.keelson.agent.nbd.RawClient.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/// What docs/nbd.md says that a stream of requests does, with simple replies and a device that answers at once.
final class NbdModel {
    private static final int WRITE_ZEROES = 6;
    private static final Map<Integer, Integer> ALLOWED_FLAGS =
            Map.of(READ, 0b101, WRITE, 1, FLUSH, 1, TRIM, 1, WRITE_ZEROES, 0b10011);

    private final byte[] volume;
    private final ByteBuf replies;
    private final List<Answer> expected = new ArrayList<>();

    private record Answer(long cookie, boolean succeeds, ByteBuf data) {}

    NbdModel(int sizeBytes, ByteBuf replies) {
        this.volume = new byte[sizeBytes];
        this.replies = replies;
    }

    /// Checks the replies, and returns what the volume must hold.
    byte[] run(ByteBuf requests) {
        boolean dropped = !carryOut(requests);
        for (Answer answer : expected) {
            if (dropped && !replies.isReadable(16 + answer.data.readableBytes())) {
                return volume;
            }
            assertThat(replies.readInt()).isEqualTo(0x67446698);
            assertThat(replies.readInt() == 0).as("success").isEqualTo(answer.succeeds);
            assertThat(replies.readLong()).isEqualTo(answer.cookie);
            assertThat(replies.readSlice(answer.data.readableBytes())).isEqualTo(answer.data);
        }
        assertThat(replies.readableBytes()).as("bytes after the last reply").isZero();
        return volume;
    }

    /// Returns false if the client is dropped, which may cost it replies.
    private boolean carryOut(ByteBuf requests) {
        while (requests.isReadable(28)) {
            if (requests.readInt() != 0x25609513) {
                return false;
            }
            int flags = requests.readUnsignedShort();
            int type = requests.readUnsignedShort();
            long cookie = requests.readLong();
            long offset = requests.readLong();
            long length = requests.readUnsignedInt();
            if (type == WRITE && length > 32 << 20) {
                return false;
            }
            if (type == DISCONNECT || (type == WRITE && length > requests.readableBytes())) {
                return true;
            }
            ByteBuf payload = requests.readSlice(type == WRITE ? (int) length : 0);
            boolean valid = ALLOWED_FLAGS.containsKey(type)
                    && (flags & ~ALLOWED_FLAGS.get(type)) == 0
                    && (type == FLUSH || (length > 0 && offset >= 0 && offset <= volume.length - length));
            ByteBuf data = valid ? apply(type, (int) offset, (int) length, payload) : Unpooled.EMPTY_BUFFER;
            expected.add(new Answer(cookie, valid, data));
        }
        return true;
    }

    private ByteBuf apply(int type, int offset, int length, ByteBuf payload) {
        if (type == WRITE) {
            payload.readBytes(volume, offset, length);
        } else if (type == TRIM || type == WRITE_ZEROES) {
            Arrays.fill(volume, offset, offset + length, (byte) 0);
        }
        return type == READ ? Unpooled.copiedBuffer(volume, offset, length) : Unpooled.EMPTY_BUFFER;
    }
}
