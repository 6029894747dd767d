package io.keelson.agent.device;

import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/// Passes QEMU's connection on to the agent, and keeps it waiting while the agent is away. QEMU by itself tries again
/// only after 1, 3, 7 and 15 s, which would more than double the pause.
record Relay(Path agent, Duration patience, BooleanSupplier wanted, Headroom headroom) implements UnixServer.Handler {
    private static final int BUFFER_BYTES = 256 << 10;

    @Override
    public void serve(SocketChannel client) throws IOException {
        Optional<SocketChannel> connected = Waiting.until(patience, this::connect);
        if (connected.isPresent()) {
            try (SocketChannel server = connected.get()) {
                Thread.ofPlatform().name("relay").daemon().start(() -> copy(client, server));
                headroom.relayHandshake(server, client);
                copy(server, client);
            }
        }
    }

    private Optional<SocketChannel> connect() throws IOException {
        if (!wanted.getAsBoolean()) {
            throw new EOFException("the device is gone");
        }
        try {
            return Optional.of(SocketChannel.open(UnixDomainSocketAddress.of(agent)));
        } catch (SocketException _) {
            return Optional.empty();
        }
    }

    private static void copy(SocketChannel from, SocketChannel to) {
        try (from;
                to;
                Arena arena = Arena.ofConfined()) {
            ByteBuffer buffer = arena.allocate(BUFFER_BYTES).asByteBuffer();
            while (from.read(buffer.clear()) >= 0) {
                Headroom.send(to, buffer.flip());
            }
        } catch (IOException _) {
            // Both ends are closed now, so QEMU connects again and resends what was unanswered.
        }
    }
}
