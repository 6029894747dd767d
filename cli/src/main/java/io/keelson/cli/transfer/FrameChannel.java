package io.keelson.cli.transfer;

import io.keelson.cli.base.Exit;
import io.keelson.transfer.Frame;
import io.keelson.transfer.Wire;
import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/// Frames to and from one agent. Whatever goes wrong on it is a [RetryableException], but for a lasting refusal.
final class FrameChannel implements Closeable {
    private final String node;
    private final TlsSocket socket;
    private final Closeable tunnel;
    private final ByteBuffer head = ByteBuffer.allocateDirect(Integer.BYTES + Wire.MOST_HEAD_BYTES);
    private final ByteBuffer answer = ByteBuffer.allocateDirect(Wire.MOST_FRAME_BYTES);

    /// @param tunnel closed with the socket
    FrameChannel(String node, TlsSocket socket, Closeable tunnel) {
        this.node = node;
        this.socket = socket;
        this.tunnel = tunnel;
    }

    /// Comes before any other frame.
    Frame.Opened open(String transfer) throws RetryableException {
        send(new Frame.Open(transfer));
        return receive(Frame.Opened.class);
    }

    /// Leaves the frame's data as it is, so that it can be sent again.
    void send(Frame frame) throws RetryableException {
        ByteBuffer fields = Wire.head(frame);
        ByteBuffer data = frame.data().duplicate();
        head.clear().putInt(fields.remaining() + data.remaining()).put(fields).flip();
        try {
            socket.write(head, data);
        } catch (IOException failure) {
            throw broken(failure);
        }
    }

    /// The data of a [ImageSegment] lasts until the next call.
    <T extends Frame> T receive(Class<T> expected) throws RetryableException {
        try {
            Frame frame = receive();
            if (frame instanceof Frame.Refused(var reason, var lasting)) {
                String said = "The agent on %s says: %s.".formatted(node, reason);
                if (lasting) {
                    throw Exit.FAILED.because(said);
                }
                throw new RetryableException(said);
            }
            if (!expected.isInstance(frame)) {
                throw new ProtocolException("an answer does not fit its request");
            }
            return expected.cast(frame);
        } catch (IOException failure) {
            throw broken(failure);
        }
    }

    private Frame receive() throws IOException {
        socket.read(answer.clear().limit(Integer.BYTES));
        int length = answer.getInt(0);
        if (length < 0 || length > answer.capacity()) {
            throw new ProtocolException("a frame is too long");
        }
        socket.read(answer.clear().limit(length));
        return Wire.decode(answer.flip());
    }

    private RetryableException broken(IOException failure) {
        return new RetryableException(
                "The connection to the agent on %s failed: %s. Check that it runs, and is as new as this plugin."
                        .formatted(node, failure.getMessage()),
                failure);
    }

    @Override
    public void close() throws IOException {
        try (tunnel) {
            socket.close();
        }
    }
}
