package io.keelson.agent.nbd;

import io.keelson.agent.linux.RawSocket;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;

/// A client's socket whose handshake is over, with what the server said of its export.
public record NbdSocket(RawSocket socket, long sizeBytes, int flags) implements Closeable {
    private static final int GREETING_BYTES = 18;
    private static final int REQUEST_BYTES = 20;
    private static final int ANSWER_BYTES = 10;

    /// @param limit as for [RawSocket#connect]
    public static NbdSocket connect(Path path, Duration limit) throws IOException {
        RawSocket socket = RawSocket.connect(path, limit);
        try {
            return negotiate(socket);
        } catch (IOException failure) {
            socket.close();
            throw failure;
        }
    }

    /// A socket serves one attachment, so the export with the empty name is the right one.
    private static NbdSocket negotiate(RawSocket socket) throws IOException {
        if (receive(socket, GREETING_BYTES).getLong(Long.BYTES) != Nbd.OPTION_MAGIC) {
            throw new IOException("the socket does not speak NBD");
        }
        ByteBuffer request = ByteBuffer.allocate(REQUEST_BYTES).putInt(Nbd.FIXED_NEWSTYLE | Nbd.NO_ZEROES);
        request.putLong(Nbd.OPTION_MAGIC).putInt(Nbd.OPT_EXPORT_NAME).putInt(0);
        socket.send(request.array());
        ByteBuffer answer = receive(socket, ANSWER_BYTES);
        return new NbdSocket(socket, answer.getLong(), Short.toUnsignedInt(answer.getShort()));
    }

    private static ByteBuffer receive(RawSocket socket, int length) throws IOException {
        ByteBuffer bytes = socket.receive(length);
        if (bytes.remaining() < length) {
            throw new EOFException("the NBD server closed the connection in the handshake");
        }
        return bytes;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
