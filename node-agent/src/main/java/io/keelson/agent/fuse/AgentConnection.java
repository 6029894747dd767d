package io.keelson.agent.fuse;

import io.keelson.agent.linux.FuseChannel;
import io.keelson.agent.linux.RawSocket;
import io.keelson.agent.nbd.Nbd;
import io.keelson.agent.nbd.NbdSocket;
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
/// again. Only after its timeout does it fail them, and it goes on trying to connect.
final class AgentConnection implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(AgentConnection.class);
    private static final Duration HANDSHAKE_LIMIT = Duration.ofSeconds(2);
    private static final Duration BETWEEN_ATTEMPTS = Duration.ofMillis(20);
    private static final Duration BETWEEN_PROBES = Duration.ofSeconds(1);
    private static final Duration NO_LIMIT = Duration.ofDays(1);
    private static final int RING_BYTES = 7 << 20;

    /// As long as FUSE's, so the one is written over the other and the data stays in place.
    private static final int REPLY_HEADER_BYTES = FuseFile.REPLY_HEADER_BYTES;

    private final Path agent;
    private final Duration timeout;
    private final FuseFile file;
    private final RequestRing requests;
    private final ByteBuffer replies;
    private @Nullable RawSocket socket;
    /// The last time that the agent was heard, or owed no answer.
    private long heardNanos = System.nanoTime();

    AgentConnection(Path agent, Duration timeout, FuseFile file, Arena memory) {
        this.requests = new RequestRing(memory.allocate(RING_BYTES).asByteBuffer());
        this.replies =
                memory.allocate(REPLY_HEADER_BYTES + FuseFile.MAX_DATA_BYTES).asByteBuffer();
        this.agent = agent;
        this.timeout = timeout;
        this.file = file;
    }

    boolean hasRoom() {
        return requests.hasRoom(FuseFile.MAX_DATA_BYTES);
    }

    /// Waits for the kernel or the agent, or until [#exchange] is due even if nothing happens.
    FuseChannel.Ready await(FuseChannel channel) throws IOException {
        Duration whileConnected = requests.isEmpty() ? NO_LIMIT : BETWEEN_PROBES;
        return channel.await(
                hasRoom(), socket, requests.hasUnsent(), socket == null ? BETWEEN_ATTEMPTS : whileConnected);
    }

    void submit(DeviceRequest request, ByteBuffer data) {
        if (socket != null && requests.isEmpty()) {
            heardNanos = System.nanoTime();
        }
        requests.add(request, data);
    }

    /// Tries once, and returns the size of the export.
    Optional<Long> connect() {
        try {
            NbdSocket dialed = dial();
            socket = dialed.socket();
            return Optional.of(dialed.sizeBytes());
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    private NbdSocket dial() throws IOException {
        NbdSocket dialed = NbdSocket.connect(agent, HANDSHAKE_LIMIT);
        heardNanos = System.nanoTime();
        return dialed;
    }

    /// Sends and receives what it can without waiting, or else tries to connect.
    void exchange(boolean readable) throws IOException {
        RawSocket connected = socket;
        if (connected != null) {
            transfer(connected, readable);
            probeIfSilent();
        } else if (connect().isEmpty() && isSilentFor(timeout)) {
            for (DeviceRequest request : requests.removeAll()) {
                file.fail(request);
            }
        }
    }

    /// An agent that was killed while it waited on this very device keeps its sockets until that wait fails. It
    /// differs from one that has no quorum in that it greets nobody.
    private void probeIfSilent() throws IOException {
        if (requests.isEmpty() || !isSilentFor(BETWEEN_PROBES)) {
            return;
        }
        try {
            dial().close();
        } catch (IOException failure) {
            if (isSilentFor(timeout)) {
                throw new IOException("the agent has shown no life for " + timeout.toSeconds() + " s", failure);
            }
        }
    }

    private boolean isSilentFor(Duration time) {
        return System.nanoTime() - heardNanos >= time.toNanos();
    }

    private void transfer(RawSocket connected, boolean readable) throws IOException {
        try {
            if (requests.hasUnsent()) {
                requests.noteSent(connected.offer(requests.nextUnsent()));
            }
            if (readable) {
                heardNanos = System.nanoTime();
                connected.poll(replies);
                passReplies();
            }
        } catch (IOException failure) {
            LOG.debug("The connection to {} ended", agent, failure);
            close();
            heardNanos = System.nanoTime();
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
                .filter(_ -> replies.getInt(start) == Nbd.SIMPLE_REPLY_MAGIC)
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
