package io.keelson.devtools.nbd;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/// One blocking connection, with any number of requests in flight. It never reconnects, so a test sees every break.
public final class NbdClient implements Closeable {
    private static final long OPTION_MAGIC = 0x49484156454F5054L;
    private static final int REQUEST_MAGIC = 0x25609513;
    private static final int REPLY_MAGIC = 0x67446698;
    private static final int FIXED_NEWSTYLE_WITHOUT_ZEROES = 3;
    private static final int OPTION_GO = 7;
    private static final int OPTION_ACCEPTED = 1;

    private final SocketChannel channel;
    private final Map<Long, Request> inFlight = new HashMap<>();
    private long nextCookie;

    /// @param error 0, or an errno
    public record Reply(Request request, int error) {}

    /// The server answered with an error, as against a connection that broke.
    public static final class ErrorReply extends IOException {
        ErrorReply(Reply reply) {
            super("Error %d for %s".formatted(reply.error(), reply.request()));
        }
    }

    private NbdClient(SocketChannel channel) {
        this.channel = channel;
    }

    /// @param uri of the form `nbd+unix:///NAME?socket=PATH`
    public static NbdClient connect(String uri) throws IOException {
        URI parts = URI.create(uri);
        var socket = UnixDomainSocketAddress.of(parts.getQuery().substring("socket=".length()));
        var client = new NbdClient(SocketChannel.open(socket));
        try {
            client.negotiate(parts.getPath().substring(1).getBytes(UTF_8));
            return client;
        } catch (IOException e) {
            client.close();
            throw e;
        }
    }

    public void send(Request request) throws IOException {
        long cookie = nextCookie++;
        inFlight.put(cookie, request);
        ByteBuffer header = ByteBuffer.allocate(28)
                .putInt(REQUEST_MAGIC)
                .putInt(request.type())
                .putLong(cookie)
                .putLong(request.offset())
                .putInt(request.length())
                .flip();
        sendBytes(header, request.type() == Request.WRITE ? request.data().duplicate() : ByteBuffer.allocate(0));
    }

    public Reply receive() throws IOException {
        ByteBuffer header = fill(ByteBuffer.allocate(16));
        Request request = inFlight.remove(header.getLong(8));
        if (header.getInt(0) != REPLY_MAGIC || request == null) {
            throw new IllegalStateException("The server sent a reply that belongs to no request.");
        }
        int error = header.getInt(4);
        if (error == 0 && request.type() == Request.READ) {
            fill(request.data());
        }
        return new Reply(request, error);
    }

    /// The next reply's request, which must have succeeded.
    public Request receiveSuccess() throws IOException {
        Reply reply = receive();
        if (reply.error() != 0) {
            throw new ErrorReply(reply);
        }
        return reply.request();
    }

    /// Sends one request, with no other in flight, and returns its data.
    public ByteBuffer call(Request request) throws IOException {
        send(request);
        return receiveSuccess().data();
    }

    /// As [#call], on a connection of its own. Empty if that fails.
    public static Optional<ByteBuffer> tryCall(String uri, Request request) {
        try (var client = connect(uri)) {
            return Optional.of(client.call(request));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    /// As [#stream], on a connection of its own.
    public static void streamTo(String uri, Stream<Request> writes, int depth, Runnable acknowledged) {
        try (var client = connect(uri)) {
            client.stream(writes.iterator(), depth, acknowledged);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /// Keeps `depth` writes in flight until there are no more, and calls back as each is acknowledged.
    public void stream(Iterator<Request> writes, int depth, Runnable acknowledged) throws IOException {
        while (true) {
            if (inFlight.size() < depth && writes.hasNext()) {
                send(writes.next());
            } else if (inFlight.isEmpty()) {
                return;
            } else {
                receiveSuccess();
                acknowledged.run();
            }
        }
    }

    public void sendBytes(ByteBuffer... buffers) throws IOException {
        for (ByteBuffer buffer : buffers) {
            while (buffer.hasRemaining()) {
                channel.write(buffers);
            }
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    private void negotiate(byte[] name) throws IOException {
        if (fill(ByteBuffer.allocate(18)).getLong(8) != OPTION_MAGIC) {
            throw new IOException("The server does not speak newstyle NBD.");
        }
        sendBytes(ByteBuffer.allocate(26 + name.length)
                .putInt(FIXED_NEWSTYLE_WITHOUT_ZEROES)
                .putLong(OPTION_MAGIC)
                .putInt(OPTION_GO)
                .putInt(6 + name.length)
                .putInt(name.length)
                .put(name)
                .putShort((short) 0)
                .flip());
        int type;
        do {
            ByteBuffer header = fill(ByteBuffer.allocate(20));
            type = header.getInt(12);
            ByteBuffer body = fill(ByteBuffer.allocate(header.getInt(16)));
            if (type < 0) {
                throw new IOException("The server refused the export: " + UTF_8.decode(body));
            }
        } while (type != OPTION_ACCEPTED);
    }

    private ByteBuffer fill(ByteBuffer buffer) throws IOException {
        while (buffer.hasRemaining()) {
            if (channel.read(buffer) < 0) {
                throw new EOFException("The server closed the connection.");
            }
        }
        return buffer.flip();
    }
}
