package io.keelson.agent.device;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/// QEMU reads an export's size only once. So it is told that of the largest volume, and the loop device above it is
/// limited to the real one, which can rise while the device is in use.
final class Headroom {
    private static final long LARGEST_BYTES = 16L << 40;
    private static final int GREETING_BYTES = 18;
    private static final int HEADER_BYTES = 20;
    private static final int OPTION_OFFSET = 8;
    private static final int TYPE_OFFSET = 12;
    private static final int LENGTH_OFFSET = 16;
    private static final int OPT_GO = 7;
    private static final int REP_ACK = 1;
    private static final int REP_INFO = 3;
    private static final int INFO_EXPORT = 0;

    private volatile long realBytes;

    /// As of the latest handshake.
    long realBytes() {
        return realBytes;
    }

    /// Passes on the server's half of an NBD handshake, with the size replaced.
    void relayHandshake(SocketChannel server, SocketChannel client) throws IOException {
        send(client, receive(server, GREETING_BYTES));
        boolean over = false;
        while (!over) {
            ByteBuffer header = receive(server, HEADER_BYTES);
            ByteBuffer body = receive(server, header.getInt(LENGTH_OFFSET));
            int type = header.getInt(TYPE_OFFSET);
            if (type == REP_INFO && body.getShort(0) == INFO_EXPORT) {
                realBytes = body.getLong(Short.BYTES);
                body.putLong(Short.BYTES, LARGEST_BYTES);
            }
            over = type == REP_ACK && header.getInt(OPTION_OFFSET) == OPT_GO;
            send(client, header);
            send(client, body);
        }
    }

    private static ByteBuffer receive(SocketChannel from, int length) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(length);
        while (bytes.hasRemaining()) {
            if (from.read(bytes) < 0) {
                throw new EOFException("the agent closed the connection in the handshake");
            }
        }
        return bytes.flip();
    }

    static void send(SocketChannel to, ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            to.write(bytes);
        }
    }
}
