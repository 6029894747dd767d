package io.keelson.agent.fuse;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.agent.device.Device;
import io.keelson.agent.device.Directories;
import io.keelson.agent.device.Programs;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;

/// One loop device over one [FuseBridge].
///
/// Nothing is left to clean up if this process dies: the FUSE mount is detached at once, and the loop device clears
/// itself when its last user closes it.
final class FuseDevice implements Closeable {
    /// Makes a loop device, prints its path, and holds it open until the input ends. While it is open, detaching only
    /// marks it to be cleared later. Without direct I/O, it would take one request at a time.
    private static final String HOLD_LOOP = """
            device=$(losetup --find --show --direct-io=on --sector-size "$1" "$2")
            exec 3<"$device"
            losetup --detach "$device"
            echo "$device"
            read -r _
            """;

    private final FuseBridge bridge;
    private final Process holder;
    private final String kernelName;

    /// @param file a free path, which is needed only until this returns
    /// @param socket the agent's
    FuseDevice(Path file, Path socket, Duration timeout) throws IOException {
        try {
            bridge = new FuseBridge(Files.createFile(file), socket, timeout);
            try {
                String sectorBytes = Integer.toString(Device.BLOCK_BYTES);
                holder = Programs.start("sh", "-ec", HOLD_LOOP, "hold-loop", sectorBytes, file.toString());
                kernelName = awaitName(holder);
            } catch (IOException failure) {
                bridge.close();
                throw failure;
            }
        } finally {
            Directories.discard(file);
        }
    }

    String kernelName() {
        return kernelName;
    }

    /// Grows the file, which the loop device must then be told to follow.
    void growFile(long sizeBytes) throws IOException {
        bridge.growTo(sizeBytes);
    }

    boolean isAlive() {
        return bridge.isAlive() && holder.isAlive();
    }

    private static String awaitName(Process holder) throws IOException {
        var said = new ArrayList<String>();
        for (String line; (line = holder.inputReader(UTF_8).readLine()) != null; ) {
            if (line.matches("/dev/loop\\d+")) {
                return Path.of(line).getFileName().toString();
            }
            said.add(line);
        }
        throw new IOException("losetup made no loop device: " + String.join(" ", said));
    }

    /// The bridge goes first, so that closing the loop device has nothing to wait for.
    @Override
    public void close() {
        bridge.close();
        holder.destroyForcibly().onExit().join();
    }
}
