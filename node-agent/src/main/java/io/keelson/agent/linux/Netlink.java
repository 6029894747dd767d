package io.keelson.agent.linux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/// Requests to one family of generic netlink.
@SuppressWarnings("ByteBufferBackingArray") // Those buffers come from ByteBuffer.allocate.
public record Netlink(int familyId) {
    private static final int CONTROLLER = 0x10;
    private static final int GET_FAMILY = 3;
    private static final int FAMILY_ID = 1;
    private static final int FAMILY_NAME = 2;
    private static final short REQUEST_WITH_ACK = 1 | 4;
    private static final int ERROR_OR_ACK = 2;
    private static final int HEADER_BYTES = 16;
    private static final int GENERIC_HEADER_BYTES = 4;
    private static final int ATTRIBUTE_HEADER_BYTES = 4;
    private static final int NESTED = 0x8000;
    private static final int MAX_REPLY_BYTES = 32 << 10;

    /// The nbd driver says this of a device that has been disconnected, or is another by now.
    public static final class InvalidRequestException extends IOException {
        InvalidRequestException(String message) {
            super(message);
        }
    }

    public static Netlink family(String name) throws IOException {
        var reply =
                new Netlink(CONTROLLER).request("find the netlink family " + name, GET_FAMILY, text(FAMILY_NAME, name));
        ByteBuffer id = requireNonNull(reply.get(FAMILY_ID));
        return new Netlink(Short.toUnsignedInt(id.getShort()));
    }

    /// Returns the attributes of the reply, by type.
    public Map<Integer, ByteBuffer> request(String purpose, int command, byte[]... attributes) throws IOException {
        byte[] body = join(attributes);
        ByteBuffer message = buffer(HEADER_BYTES + GENERIC_HEADER_BYTES + body.length);
        message.putInt(message.capacity()).putShort((short) familyId);
        message.putShort(REQUEST_WITH_ACK).putLong(0);
        message.put((byte) command).put((byte) 1).putShort((short) 0).put(body);
        try (var socket = RawSocket.genericNetlink()) {
            socket.send(message.array());
            var answer = new HashMap<Integer, ByteBuffer>();
            while (true) {
                ByteBuffer reply = socket.receive(MAX_REPLY_BYTES).order(ByteOrder.nativeOrder());
                if (reply.getShort(Integer.BYTES) != ERROR_OR_ACK) {
                    readAttributes(reply, answer);
                } else if (reply.getInt(HEADER_BYTES) == 0) {
                    return answer;
                } else {
                    int result = reply.getInt(HEADER_BYTES);
                    String refusal = "cannot %s: %s".formatted(purpose, Syscall.errorText(result));
                    throw result == -Syscall.EINVAL ? new InvalidRequestException(refusal) : new IOException(refusal);
                }
            }
        }
    }

    private static void readAttributes(ByteBuffer reply, Map<Integer, ByteBuffer> into) {
        for (int at = HEADER_BYTES + GENERIC_HEADER_BYTES; at < reply.getInt(0); ) {
            int length = Short.toUnsignedInt(reply.getShort(at));
            ByteBuffer value = reply.slice(at + ATTRIBUTE_HEADER_BYTES, length - ATTRIBUTE_HEADER_BYTES);
            into.put((int) reply.getShort(at + Short.BYTES), value.order(ByteOrder.nativeOrder()));
            at += padded(length);
        }
    }

    public static byte[] int32(int type, int value) {
        return attribute(type, buffer(Integer.BYTES).putInt(value).array());
    }

    public static byte[] int64(int type, long value) {
        return attribute(type, buffer(Long.BYTES).putLong(value).array());
    }

    public static byte[] text(int type, String value) {
        return attribute(type, (value + '\0').getBytes(UTF_8));
    }

    public static byte[] nested(int type, byte[] attribute) {
        return attribute(type | NESTED, attribute);
    }

    private static byte[] attribute(int type, byte[] value) {
        int length = ATTRIBUTE_HEADER_BYTES + value.length;
        ByteBuffer attribute = buffer(padded(length)).putShort((short) length);
        return attribute.putShort((short) type).put(value).array();
    }

    public static byte[] join(byte[]... parts) {
        ByteBuffer all =
                buffer(Arrays.stream(parts).mapToInt(part -> part.length).sum());
        Arrays.stream(parts).forEach(all::put);
        return all.array();
    }

    private static int padded(int length) {
        return (length + 3) & ~3;
    }

    private static ByteBuffer buffer(int length) {
        return ByteBuffer.allocate(length).order(ByteOrder.nativeOrder());
    }
}
