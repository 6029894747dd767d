package io.keelson.agent.device;

import io.keelson.agent.linux.RawSocket;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// A FUSE device's NBD connection to the agent. While the agent is away it holds the requests, and then sends them
/// again. Only once its patience is spent does it fail them, and it goes on trying to connect.
final class Uplink implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Uplink.class);
    private static final Duration HANDSHAKE_LIMIT = Duration.ofSeconds(2);
    private static final int RING_BYTES = 6 * FuseFile.MAX_DATA_BYTES;
    private static final int REPLY_MAGIC = 0x67446698;

    /// As long as FUSE's, so the one is written over the other and the data stays in place.
    private static final int REPLY_HEADER_BYTES = FuseFile.REPLY_HEADER_BYTES;

    private final Path agent;
    private final Duration patience;
    private final FuseFile file;
    private final RequestRing requests;
    private final ByteBuffer replies;
    private @Nullable RawSocket socket;
    private long lostNanos = System.nanoTime();

    Uplink(Path agent, Duration patience, FuseFile file, Arena memory) {
        this.requests = new RequestRing(memory.allocate(RING_BYTES).asByteBuffer());
        this.replies =
                memory.allocate(REPLY_HEADER_BYTES + FuseFile.MAX_DATA_BYTES).asByteBuffer();
        this.agent = agent;
        this.patience = patience;
        this.file = file;
    }

    /// Null while there is no connection.
    @Nullable
    RawSocket socket() {
        return socket;
    }

    boolean hasRoom() {
        return requests.hasRoom(FuseFile.MAX_DATA_BYTES);
    }

    boolean hasUnsent() {
        return requests.hasUnsent();
    }

    void submit(DeviceRequest request, ByteBuffer data) {
        requests.add(request, data);
    }

    /// Tries once.
    Optional<Handshake> connect() throws IOException {
        try {
            socket = RawSocket.connect(agent, HANDSHAKE_LIMIT);
            return Optional.of(Handshake.perform(socket));
        } catch (IOException _) {
            close();
            return Optional.empty();
        }
    }

    /// Sends and receives what it can without waiting, or else tries to connect.
    void exchange(boolean readable) throws IOException {
        RawSocket connected = socket;
        if (connected == null) {
            if (connect().isEmpty() && System.nanoTime() - lostNanos > patience.toNanos()) {
                for (DeviceRequest request : requests.removeAll()) {
                    file.fail(request);
                }
            }
            return;
        }
        try {
            if (requests.hasUnsent()) {
                requests.noteSent(connected.offer(requests.nextUnsent()));
            }
            if (readable) {
                connected.poll(replies);
                passReplies();
            }
        } catch (IOException failure) {
            LOG.debug("The connection to {} ended", agent, failure);
            close();
            lostNanos = System.nanoTime();
            replies.clear();
            requests.rewind();
        }
    }

    private void passReplies() throws IOException {
        int start = 0;
        while (replies.position() - start >= REPLY_HEADER_BYTES) {
            DeviceRequest request = answeredAt(start);
            boolean failed = replies.getInt(start + Integer.BYTES) != 0;
            int length = REPLY_HEADER_BYTES + (failed ? 0 : request.answerBytes());
            if (replies.position() - start < length) {
                break;
            }
            if (failed) {
                file.fail(request);
            } else {
                file.succeed(request, replies.slice(start, length));
            }
            requests.remove(request);
            start += length;
        }
        if (start > 0) {
            replies.flip().position(start).compact();
        }
    }

    private DeviceRequest answeredAt(int start) throws ProtocolException {
        return requests.find(replies.getLong(start + Long.BYTES))
                .filter(_ -> replies.getInt(start) == REPLY_MAGIC)
                .orElseThrow(() -> new ProtocolException("the agent's reply answers no request"));
    }

    @Override
    public void close() throws IOException {
        RawSocket open = socket;
        socket = null;
        if (open != null) {
            open.close();
        }
    }
}
