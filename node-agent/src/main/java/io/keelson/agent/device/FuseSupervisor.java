package io.keelson.agent.device;

import static java.util.Objects.requireNonNull;

import io.keelson.agent.linux.IoFlusher;
import io.keelson.telemetry.Logs;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/// Runs the FUSE devices of a node, in a pod of its own so that they outlive the agent.
public final class FuseSupervisor implements Closeable {
    private final Map<String, FuseDevice> devices = new ConcurrentHashMap<>();
    private final AtomicLong made = new AtomicLong();
    private final Path scratch;
    private final UnixServer server;

    public FuseSupervisor(Path socket) throws IOException {
        Path home =
                Directories.makePrivate(requireNonNull(socket.toAbsolutePath().getParent()));
        scratch = Directories.makeScratch(home.resolve("relays"));
        server = new UnixServer(socket, client -> FuseMessages.send(client, answer(FuseMessages.receive(client))));
    }

    public static void main(String[] arguments) throws IOException {
        if (arguments.length != 1 || !arguments[0].endsWith(".sock")) {
            System.err.println("Usage: FuseSupervisor KUBELET_DIR/plugins/csi.keelson.io/fuse.sock");
            System.exit(2);
        }
        Logs.install();
        IoFlusher.declare();
        var supervisor = new FuseSupervisor(Path.of(arguments[0]));
        Runtime.getRuntime().addShutdownHook(new Thread(supervisor::removeAll, "shutdown"));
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
        devices.values().removeIf(device -> !device.isAlive());
        return switch (request.getFirst()) {
            case FuseMessages.LIST ->
                devices.entrySet().stream()
                        .flatMap(entry ->
                                Stream.of(entry.getKey(), entry.getValue().kernelName()))
                        .toList();
            case FuseMessages.CREATE -> {
                Path relay = scratch.resolve(Long.toString(made.incrementAndGet()));
                var device = new FuseDevice(
                        relay, Path.of(request.get(2)), Duration.ofSeconds(Long.parseLong(request.get(3))));
                devices.put(request.get(1), device);
                yield List.of(device.kernelName());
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

    private void removeAll() {
        devices.values().forEach(FuseDevice::close);
    }

    @Override
    public void close() throws IOException {
        server.close();
        removeAll();
    }
}
