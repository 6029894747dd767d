package io.keelson.agent.device;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.agent.linux.SparseFile;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Gives a filesystem to a volume that holds no data, and to no other. Only its own replicated state decides.
///
/// The filesystem is made in a sparse file and copied over. A mark goes into the first block before anything else,
/// and the superblock replaces it last, in one atomic write. So after a crash the volume is empty, marked or whole.
/// Both filesystems keep their superblock in that block.
record Formatter(Path scratchDirectory) {
    private static final Logger LOG = LoggerFactory.getLogger(Formatter.class);
    private static final int COPY_BYTES = 1 << 20;

    /// The image's. It keeps a newer mkfs from turning on features that the oldest supported kernel cannot mount.
    private static final Path XFS_OPTIONS = Path.of("/opt/keelson/mkfs.xfs.conf");

    /// Whether the volume never held data, or was trimmed whole since.
    static boolean isBlank(ServedVolume volume) throws IOException {
        return volume.isEmpty() || isMarked(volume);
    }

    /// Makes a half-formatted volume empty again, so that no mark is left above a raw user's data.
    static void undoUnfinished(ServedVolume volume) throws IOException {
        if (isMarked(volume)) {
            volume.zero(BLOCK_BYTES, volume.sizeBytes() - BLOCK_BYTES);
            volume.zero(0, BLOCK_BYTES);
        }
    }

    void formatIfBlank(ServedVolume volume, String type) throws IOException {
        undoUnfinished(volume);
        if (!volume.isEmpty()) {
            return;
        }
        Path image = scratchDirectory.resolve(volume.volumeId);
        try {
            try (var file = new RandomAccessFile(image.toFile(), "rw")) {
                file.setLength(0);
                file.setLength(volume.sizeBytes());
            }
            make(type, image.toString());
            copy(image, volume);
        } finally {
            Files.deleteIfExists(image);
        }
        LOG.atInfo().addKeyValue("volumeId", volume.volumeId).log("Formatted the volume with {}", type);
    }

    private static void make(String type, String image) throws IOException {
        if (type.equals("ext4")) {
            Programs.run("mkfs.ext4", "-q", "-F", "-b", "4096", "-m", "0", image);
        } else if (type.equals("xfs") && Files.exists(XFS_OPTIONS)) {
            Programs.run("mkfs.xfs", "-q", "-s", "size=4096", "-c", "options=" + XFS_OPTIONS, image);
        } else if (type.equals("xfs")) {
            Programs.run("mkfs.xfs", "-q", "-s", "size=4096", image);
        } else {
            throw new IOException("This agent cannot make the filesystem " + type + ". Upgrade it.");
        }
    }

    private static void copy(Path image, ServedVolume volume) throws IOException {
        volume.write(0, mark(volume));
        try (var file = new RandomAccessFile(image.toFile(), "r")) {
            for (SparseFile.Range range : SparseFile.dataRanges(image)) {
                for (long offset = Math.max(range.start(), BLOCK_BYTES); offset < range.end(); offset += COPY_BYTES) {
                    byte[] bytes = read(file, offset, (int) Math.min(COPY_BYTES, range.end() - offset));
                    if (!Arrays.equals(bytes, new byte[bytes.length])) {
                        volume.write(offset, bytes);
                    }
                }
            }
            volume.write(0, read(file, 0, BLOCK_BYTES));
        }
    }

    private static byte[] read(RandomAccessFile file, long offset, int length) throws IOException {
        var bytes = new byte[length];
        file.seek(offset);
        file.readFully(bytes);
        return bytes;
    }

    private static boolean isMarked(ServedVolume volume) throws IOException {
        return Arrays.equals(volume.read(0, BLOCK_BYTES), mark(volume));
    }

    private static byte[] mark(ServedVolume volume) {
        return Arrays.copyOf(("Keelson is formatting volume " + volume.volumeId + "\n").getBytes(UTF_8), BLOCK_BYTES);
    }
}
