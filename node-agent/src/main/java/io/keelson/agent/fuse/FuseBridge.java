package io.keelson.agent.fuse;

import io.keelson.agent.device.Waiting;
import io.keelson.agent.linux.FuseChannel;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Shows an NBD export as a file, on one thread of its own.
///
/// This process must never open that file, or the device over it. If it were killed meanwhile, it would wait for its
/// own answer and so never end.
final class FuseBridge implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(FuseBridge.class);
    private static final Duration START_LIMIT = Duration.ofSeconds(20);

    private final Arena memory = Arena.ofShared();
    private final FuseChannel channel;
    private final FuseFile file;
    private final AgentConnection agent;
    private final CompletableFuture<?> served;
    private volatile boolean closed;

    /// @param mountPoint an empty file
    /// @param socket the agent's
    FuseBridge(Path mountPoint, Path socket, Duration timeout) throws IOException {
        channel = new FuseChannel(mountPoint, FuseFile.MAX_DATA_BYTES);
        file = new FuseFile(channel, memory);
        agent = new AgentConnection(socket, timeout, file, memory);
        Optional<Long> sizeBytes = Waiting.until(START_LIMIT, agent::connect);
        if (sizeBytes.isEmpty()) {
            memory.close();
            channel.close();
            throw new IOException("the agent does not answer on " + socket);
        }
        file.setSize(sizeBytes.get());
        Thread.Builder thread = Thread.ofPlatform().name("fuse").daemon();
        served = CompletableFuture.runAsync(() -> serve(socket), thread::start);
    }

    void growTo(long sizeBytes) throws IOException {
        file.growTo(sizeBytes);
    }

    boolean isAlive() {
        return !served.isDone();
    }

    private void serve(Path socket) {
        try (memory;
                channel;
                agent) {
            while (!closed) {
                takeTurn();
            }
        } catch (IOException | RuntimeException | Error failure) {
            LOG.error("The device of {} has failed, so its pod gets I/O errors", socket, failure);
        }
    }

    private void takeTurn() throws IOException {
        FuseChannel.Ready ready = agent.await(channel);
        boolean more = ready.requests();
        while (more && agent.hasRoom()) {
            more = file.receive(agent);
        }
        agent.exchange(ready.socket());
    }

    /// Once this returns, nothing more is sent to the agent, and all that the kernel asks fails.
    @Override
    public void close() {
        closed = true;
        try {
            channel.wake();
        } catch (IOException _) {
            // The thread has closed the channel already.
        }
        served.join();
    }
}
