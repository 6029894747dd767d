package io.keelson.agent.device;

import io.keelson.agent.linux.RawSocket;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;

/// What the server says of its export. The kernel takes a socket only once this is over.
record Handshake(long sizeBytes, int flags) {
    private static final long OPTION_MAGIC = 0x49484156454F5054L;
    private static final int FIXED_NEWSTYLE_NO_ZEROES = 3;
    private static final int EXPORT_NAME = 1;
    private static final int GREETING_BYTES = 18;
    private static final int REQUEST_BYTES = 20;
    private static final int ANSWER_BYTES = 10;

    /// A socket serves one attachment, so the export with the empty name is the right one.
    static Handshake perform(RawSocket socket) throws IOException {
        if (receive(socket, GREETING_BYTES).getLong(Long.BYTES) != OPTION_MAGIC) {
            throw new IOException("the socket does not speak NBD");
        }
        socket.send(ByteBuffer.allocate(REQUEST_BYTES)
                .putInt(FIXED_NEWSTYLE_NO_ZEROES)
                .putLong(OPTION_MAGIC)
                .putInt(EXPORT_NAME)
                .putInt(0)
                .array());
        ByteBuffer answer = receive(socket, ANSWER_BYTES);
        return new Handshake(answer.getLong(), Short.toUnsignedInt(answer.getShort()));
    }

    private static ByteBuffer receive(RawSocket socket, int length) throws IOException {
        ByteBuffer bytes = socket.receive(length);
        if (bytes.remaining() < length) {
            throw new EOFException("the NBD server closed the connection in the handshake");
        }
        return bytes;
    }
}
