package io.keelson.agent.fuse;

import static java.util.Objects.requireNonNull;

import io.keelson.agent.device.Directories;
import io.keelson.agent.device.FuseMessages;
import io.keelson.agent.linux.IoFlusher;
import io.keelson.telemetry.Logs;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Runs the FUSE devices of a node, in a pod of its own so that they outlive the agent.
public final class FuseSupervisor {
    private final Map<String, FuseDevice> devices = new ConcurrentHashMap<>();
    private final AtomicLong made = new AtomicLong();
    private final Logger log = LoggerFactory.getLogger(FuseSupervisor.class);
    private final Path scratch;

    private FuseSupervisor(Path home) throws IOException {
        scratch = Directories.makeScratch(home.resolve("devices"));
    }

    public static void main(String[] arguments) throws IOException {
        if (arguments.length != 1 || !arguments[0].endsWith(".sock")) {
            System.err.println("Usage: FuseSupervisor KUBELET_DIR/plugins/csi.keelson.io/fuse.sock");
            System.exit(2);
        }
        Logs.install();
        IoFlusher.declare();
        Path socket = Path.of(arguments[0]).toAbsolutePath();
        new FuseSupervisor(Directories.makePrivate(requireNonNull(socket.getParent()))).listen(socket);
    }

    private void listen(Path socket) throws IOException {
        Files.deleteIfExists(socket);
        var listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
        while (listener.isOpen()) {
            try {
                SocketChannel client = listener.accept();
                Thread.ofPlatform().name("serve").start(() -> serve(client));
            } catch (IOException failure) {
                log.debug("Cannot accept on {}", socket, failure);
                LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
            }
        }
    }

    private void serve(SocketChannel client) {
        try (client) {
            FuseMessages.send(client, answer(FuseMessages.receive(client)));
        } catch (IOException failure) {
            log.debug("A connection of the agent broke", failure);
        }
    }

    private List<String> answer(List<String> request) {
        try {
            return Stream.concat(Stream.of(FuseMessages.DONE), perform(request).stream())
                    .toList();
        } catch (IOException | RuntimeException failure) {
            return List.of(FuseMessages.FAILED, "The FUSE pod failed: " + failure.getMessage());
        }
    }

    private List<String> perform(List<String> request) throws IOException {
        devices.forEach((name, device) -> {
            if (!device.isAlive() && devices.remove(name, device)) {
                device.close();
            }
        });
        return switch (request.getFirst()) {
            case FuseMessages.LIST ->
                devices.entrySet().stream()
                        .flatMap(entry ->
                                Stream.of(entry.getKey(), entry.getValue().kernelName()))
                        .toList();
            case FuseMessages.CREATE -> {
                Path file = scratch.resolve(Long.toString(made.incrementAndGet()));
                var device = new FuseDevice(
                        file, Path.of(request.get(2)), Duration.ofSeconds(Long.parseLong(request.get(3))));
                devices.put(request.get(1), device);
                yield List.of(device.kernelName());
            }
            case FuseMessages.GROW -> {
                Optional.ofNullable(devices.get(request.get(1)))
                        .orElseThrow(() -> new IOException("it no longer has the device"))
                        .growFile(Long.parseLong(request.get(2)));
                yield List.of();
            }
            case FuseMessages.REMOVE -> {
                Optional.ofNullable(devices.remove(request.get(1))).ifPresent(FuseDevice::close);
                yield List.of();
            }
            default ->
                throw new IOException(
                        "it is too old to know '" + request.getFirst() + "'. Drain the node and delete that pod.");
        };
    }
}
