package io.keelson.agent.device;

import io.keelson.authority.VolumeHandle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.slf4j.spi.LoggingEventBuilder;

/// A block device of this node. Nothing here waits on it.
///
/// @param kernelName such as `nbd0` or `loop3`
public record Device(DeviceName name, String kernelName) {
    public static final int BLOCK_BYTES = 4096;

    static final Path ALL = Path.of("/sys/block");

    private static final int SECTOR_BYTES = 512;
    private static final Pattern SPACES = Pattern.compile("\\s+");

    /// The requests that have finished, and those in flight. Of the latter, discards count as writes.
    public record Statistics(long reads, long writes, long discards, long readsInFlight, long writesInFlight) {
        long finished() {
            return reads + writes + discards;
        }

        /// Whether the requests that were in flight then are over, as far as their number tells.
        public boolean hasFinished(Statistics then) {
            return (readsInFlight == 0 || reads - then.reads >= then.readsInFlight)
                    && (writesInFlight == 0 || writes - then.writes >= then.writesInFlight);
        }
    }

    public Path path() {
        return Path.of("/dev", kernelName);
    }

    public boolean isNbd() {
        return kernelName.startsWith(NbdControl.PREFIX);
    }

    public boolean belongsTo(VolumeHandle volume) {
        return volume.matches(name.volumeName(), name.volumeId());
    }

    /// `MAJOR:MINOR`
    public String number() throws IOException {
        return read("dev");
    }

    public long sizeBytes() throws IOException {
        return Long.parseLong(read("size")) * SECTOR_BYTES;
    }

    public Statistics statistics() throws IOException {
        long[] finished = numbers("stat");
        long[] inFlight = numbers("inflight");
        return new Statistics(finished[0], finished[4], finished[11], inFlight[0], inFlight[1]);
    }

    /// Names the device and its volume in a line of the log.
    public LoggingEventBuilder about(LoggingEventBuilder line) {
        return line.addKeyValue("volume", name.volumeName()).addKeyValue("device", path());
    }

    public Path attribute(String attribute) {
        return ALL.resolve(kernelName).resolve(attribute);
    }

    private long[] numbers(String attribute) throws IOException {
        return SPACES.splitAsStream(read(attribute)).mapToLong(Long::parseLong).toArray();
    }

    private String read(String attribute) throws IOException {
        return Files.readString(attribute(attribute)).strip();
    }
}
