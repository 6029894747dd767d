package io.keelson.agent.device;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// One loop device over one qemu-storage-daemon. A daemon serves FUSE requests in turn, so volumes that shared one
/// would wait for each other.
///
/// Nothing is left to clean up if this process dies: the FUSE mount is detached at once, and the loop device clears
/// itself when its last user closes it.
final class FuseDevice implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(FuseDevice.class);
    private static final Duration START_LIMIT = Duration.ofSeconds(20);

    private final Deque<Closeable> held = new ArrayDeque<>();
    private final Headroom headroom = new Headroom();
    private final Process daemon;
    private final String kernelName;
    private volatile boolean closed;

    /// @param relay a free path for the socket that the daemon connects to
    /// @param socket the agent's
    FuseDevice(Path relay, Path socket, Duration patience) throws IOException {
        Path file = relay.resolveSibling(relay.getFileName() + ".disk");
        try {
            held.add(new UnixServer(relay, new Relay(socket, patience, () -> !closed, headroom)));
            Files.createFile(file);
            Process started = startDaemon(relay, file, patience);
            daemon = started;
            // The daemon goes first, so that closing the loop device has nothing to wait for.
            held.addFirst(() -> started.destroyForcibly().onExit().join());
            kernelName = attachLoop(file);
        } catch (IOException failure) {
            close();
            throw failure;
        } finally {
            Directories.discard(file);
        }
        Thread.ofPlatform().name("daemon-log").daemon().start(this::logUntilExit);
    }

    String kernelName() {
        return kernelName;
    }

    boolean isAlive() {
        return !closed && daemon.isAlive();
    }

    private static Process startDaemon(Path relay, Path file, Duration patience) throws IOException {
        return Programs.start(
                "qemu-storage-daemon",
                "--blockdev",
                "driver=nbd,node-name=volume,discard=unmap,reconnect-delay=%d,server.type=unix,server.path=%s"
                        .formatted(patience.toSeconds(), quote(relay)),
                "--export",
                "type=fuse,id=disk,node-name=volume,writable=on,allow-other=off,mountpoint=" + quote(file));
    }

    private static String quote(Path path) {
        return path.toString().replace(",", ",,");
    }

    private String attachLoop(Path file) throws IOException {
        Waiting.until(START_LIMIT, () -> isMounted(file) || !daemon.isAlive() ? Optional.of(file) : Optional.empty());
        if (!isMounted(file)) {
            throw new IOException("qemu-storage-daemon made no FUSE mount: "
                    + (daemon.isAlive()
                            ? "it timed out"
                            : new String(daemon.getInputStream().readAllBytes(), UTF_8).strip()));
        }
        allowOneRequestAtATime(file);
        // Without direct I/O, every block would be cached a second time.
        String output = Programs.run(
                "losetup",
                "--find",
                "--show",
                "--direct-io=on",
                "--sizelimit",
                Long.toString(headroom.realBytes()),
                "--sector-size",
                Integer.toString(Device.BLOCK_BYTES),
                file.toString());
        Path device = Path.of(output.lines().toList().getLast());
        try {
            held.add(FileChannel.open(device));
        } finally {
            // While the device is open, this only marks it to be cleared later.
            Programs.run("losetup", "--detach", device.toString());
        }
        return device.getFileName().toString();
    }

    /// QEMU has one buffer for FUSE requests. While a write waits for room in the socket, it reads the next request
    /// into that buffer, and then sends the wrong data. Flushes and trims pass this limit, but are too short to
    /// reach a write's data.
    private static void allowOneRequestAtATime(Path file) throws IOException {
        // This waits for the daemon's handshake with the kernel, which sets the limit too.
        Files.size(file);
        String connection = Mount.at(file).orElseThrow().deviceNumber().replaceFirst(".*:", "");
        Path controls = Files.createDirectory(file.resolveSibling(file.getFileName() + ".controls"));
        try {
            Programs.run("mount", "--types", "fusectl", "fusectl", controls.toString());
            Files.writeString(controls.resolve(connection).resolve("max_background"), "1", StandardOpenOption.WRITE);
        } finally {
            Directories.discard(controls);
        }
    }

    private static boolean isMounted(Path file) throws IOException {
        return Mount.at(file).isPresent();
    }

    private void logUntilExit() {
        try (BufferedReader output = daemon.inputReader(UTF_8)) {
            output.lines().forEach(line -> LOG.warn("{}: {}", kernelName, line));
        } catch (IOException | UncheckedIOException failure) {
            LOG.debug("The output of {} ended", kernelName, failure);
        }
        if (!closed) {
            LOG.error("The daemon of {} ended, so its pod gets I/O errors. Delete that pod.", kernelName);
            close();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        while (!held.isEmpty()) {
            try {
                held.remove().close();
            } catch (IOException failure) {
                LOG.warn("Cannot release a part of a device: {}", failure.toString());
            }
        }
    }
}
