package io.keelson.agent.device;

import io.keelson.agent.linux.MountCalls;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// A block device of this node.
///
/// @param kernelName such as `nbd0` or `loop3`
public record Device(DeviceName name, String kernelName) {
    static final Path ALL = Path.of("/sys/block");
    static final int BLOCK_BYTES = 4096;

    private static final Logger LOG = LoggerFactory.getLogger(Device.class);
    private static final int SECTOR_BYTES = 512;
    /// Where `stat` counts finished reads, writes and discards.
    private static final List<Integer> FINISHED_COLUMNS = List.of(0, 4, 11);

    public Path path() {
        return Path.of("/dev", kernelName);
    }

    /// `MAJOR:MINOR`
    public String number() throws IOException {
        return read("dev");
    }

    public long sizeBytes() throws IOException {
        return Long.parseLong(read("size")) * SECTOR_BYTES;
    }

    /// Writes out what the kernel holds in memory for the device and its filesystem. Logs why, if it cannot.
    public boolean flush() {
        try (var channel = FileChannel.open(path())) {
            Optional<Mount> mount = Mount.filesystemOf(this);
            if (mount.isPresent()) {
                MountCalls.sync(Path.of(mount.get().target()));
            }
            channel.force(true);
            return true;
        } catch (IOException failure) {
            LOG.atWarn()
                    .addKeyValue("volume", name.volumeName())
                    .addKeyValue("device", path())
                    .log("Cannot write out the device: {}", failure.getMessage());
            return false;
        }
    }

    long finishedRequests() throws IOException {
        List<String> columns =
                Pattern.compile("\\s+").splitAsStream(read("stat")).toList();
        return FINISHED_COLUMNS.stream()
                .mapToLong(column -> Long.parseLong(columns.get(column)))
                .sum();
    }

    Path attribute(String attribute) {
        return ALL.resolve(kernelName).resolve(attribute);
    }

    private String read(String attribute) throws IOException {
        return Files.readString(attribute(attribute)).strip();
    }
}
