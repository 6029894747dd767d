package io.keelson.agent.device;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/// A block device of this node.
///
/// @param kernelName such as `nbd0` or `loop3`
public record Device(DeviceName name, String kernelName) {
    static final Path ALL = Path.of("/sys/block");
    static final int BLOCK_BYTES = 4096;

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
