package io.keelson.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.Closeable;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.BitSet;

/// Where a raw image is written, lowest block first. Closing it before [#finish] takes back what can be taken back.
public sealed interface ImageTarget extends Closeable permits FileTarget, StreamTarget {
    /// Nothing was changed. The message says why, and what to do.
    final class RefusedException extends IOException {
        RefusedException(String message) {
            super(message);
        }
    }

    static boolean isStandardOutput(String name) {
        return name.equals("-") || name.equals("/dev/stdout");
    }

    /// @param name a file, a block device, a pipe, or `-`
    static ImageTarget open(String name, boolean overwrite) throws IOException {
        if (isStandardOutput(name)) {
            return new StreamTarget(new FileOutputStream(FileDescriptor.out).getChannel(), false);
        }
        Path path = Path.of(name).toAbsolutePath();
        if (Files.isDirectory(path) || name.endsWith("/")) {
            throw new RefusedException(path + " is a directory. Give the name of a file.");
        }
        boolean special = Files.exists(path)
                && Files.readAttributes(path, BasicFileAttributes.class).isOther();
        boolean device = special && SpecialFiles.isBlockDevice(path);
        boolean pipe = special && !device;
        if (!overwrite && !pipe && Files.exists(path, NOFOLLOW_LINKS)) {
            throw new RefusedException(path + " exists, and was left alone. Give another name, or add --overwrite.");
        }
        return special
                ? new StreamTarget(FileChannel.open(path, StandardOpenOption.WRITE), device)
                : new FileTarget(Files.exists(path) ? path.toRealPath() : path, overwrite);
    }

    /// Comes before any data.
    void begin(long sizeBytes) throws IOException;

    /// Consumes `data`. What lies between it and the last is a hole.
    void write(long offset, ByteBuffer data) throws IOException;

    /// Returns once the image is whole and durable.
    void finish(long sizeBytes) throws IOException;

    default void write(ImageSegment segment) throws IOException {
        BitSet present = segment.present();
        int taken = segment.data().position();
        for (int first = present.nextSetBit(0); first >= 0; first = present.nextSetBit(present.nextClearBit(first))) {
            int bytes = (present.nextClearBit(first) - first) * ImageSegment.BLOCK_BYTES;
            long offset = (segment.firstBlock() + first) * ImageSegment.BLOCK_BYTES;
            write(offset, segment.data().slice(taken, bytes));
            taken += bytes;
        }
    }
}
