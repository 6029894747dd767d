package io.keelson.cli.transfer;

import io.keelson.cli.base.Exit;
import io.keelson.transfer.ImageSegment;
import io.keelson.transfer.SpecialFiles;
import java.io.Closeable;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.MessageDigest;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/// A raw image in a file, a block device or a pipe, read once from start to end.
final class ImageSource implements Closeable {
    private static final int TRAILER_BYTES = 512;

    private final Path path;
    private final FileChannel channel;
    private final long limitBytes;
    private final OptionalLong length;
    private final Optional<String> stamp;
    private final ByteBuffer head = ByteBuffer.allocate(ImageSegment.BYTES);
    private @Nullable MessageDigest digest;
    private long position;
    private boolean ended;

    private ImageSource(Path path, FileChannel channel, long limitBytes) throws IOException {
        this.path = path;
        this.limitBytes = limitBytes;
        this.channel = channel;
        boolean regular = Files.isRegularFile(path);
        // Standard input may be a file of which a part has been read.
        boolean sized = Files.exists(path) && (regular || SpecialFiles.isBlockDevice(path)) && channel.position() == 0;
        length = sized ? OptionalLong.of(channel.size()) : OptionalLong.empty();
        stamp = sized && regular ? Optional.of(stampOf(path)) : Optional.empty();
        fill(head);
    }

    /// @param limitBytes the most that the image may have
    static ImageSource open(String name, long limitBytes) throws IOException {
        if (name.equals("-")) {
            return new ImageSource(
                    Path.of("/dev/stdin"), new FileInputStream(FileDescriptor.in).getChannel(), limitBytes);
        }
        Path path = Path.of(name);
        if (Files.notExists(path)) {
            throw Exit.NOT_FOUND.because("There is no file %s. The order is: import FILE VOLUME.".formatted(name));
        }
        if (Files.isDirectory(path)) {
            throw Exit.USAGE.because(name + " is a directory. mkfs.ext4 -d makes an image of one.");
        }
        return new ImageSource(path, FileChannel.open(path), limitBytes);
    }

    /// Absent for a pipe.
    OptionalLong length() {
        return length;
    }

    /// Changes when a file does. Absent for anything else.
    Optional<String> stamp() {
        return stamp;
    }

    /// The first mebibyte, or all that there is.
    ByteBuffer head() {
        return head.asReadOnlyBuffer();
    }

    /// The last sector. That of a pipe cannot be seen in time.
    ByteBuffer trailer() throws IOException {
        var trailer = ByteBuffer.allocate(TRAILER_BYTES);
        if (length.orElse(0) >= TRAILER_BYTES) {
            channel.read(trailer, length.getAsLong() - TRAILER_BYTES);
        }
        return trailer.flip();
    }

    /// Has every byte go through `wanted`, so holes are read too.
    void digestWith(MessageDigest wanted) {
        digest = wanted;
    }

    /// How many bytes have been read or passed over: at the end, the image's size.
    long position() {
        return position;
    }

    /// The next segment that holds any data, packed into `buffer`; none at the end.
    Optional<ImageSegment> next(ByteBuffer buffer) throws IOException {
        while (!ended) {
            long firstBlock = position / ImageSegment.BLOCK_BYTES;
            read(buffer.clear());
            if (position > limitBytes) {
                throw Exit.REFUSED.because(
                        "The input has more than %d bytes, which is all that the volume may have. Raise or drop --size; the limit is 16Ti."
                                .formatted(limitBytes));
            }
            if (buffer.hasRemaining()) {
                ImageSegment segment = ImageSegment.pack(firstBlock, padded(buffer));
                if (!segment.present().isEmpty()) {
                    return Optional.of(segment);
                }
                skipHole();
            }
        }
        return Optional.empty();
    }

    /// Call it at the end.
    void requireUnchanged() throws IOException {
        if (length.orElse(position) != position
                || (stamp.isPresent() && !stamp.get().equals(stampOf(path)))) {
            throw Exit.FAILED.because(
                    "The file changed while it was read. Stop what writes to it, and import it again.");
        }
    }

    private void read(ByteBuffer buffer) throws IOException {
        if (position == 0) {
            buffer.put(head()).flip();
        } else {
            fill(buffer);
        }
        position += buffer.remaining();
        ended = buffer.remaining() < ImageSegment.BYTES;
        if (digest != null) {
            digest.update(buffer.duplicate());
        }
    }

    private void fill(ByteBuffer buffer) throws IOException {
        for (int count = 0; count >= 0 && buffer.hasRemaining(); ) {
            count = channel.read(buffer);
        }
        buffer.flip();
    }

    private static ByteBuffer padded(ByteBuffer buffer) {
        int end = buffer.limit();
        int padding = Math.floorMod(-end, ImageSegment.BLOCK_BYTES);
        return buffer.limit(end + padding).put(end, new byte[padding]);
    }

    private void skipHole() throws IOException {
        if (!ended && stamp.isPresent() && digest == null && position < length.orElse(0)) {
            position = Holes.nextData(path, position, length.getAsLong()) / ImageSegment.BYTES * ImageSegment.BYTES;
            channel.position(position);
        }
    }

    private static String stampOf(Path file) throws IOException {
        var attributes = Files.readAttributes(file, BasicFileAttributes.class);
        return "%d bytes of %s in %s".formatted(attributes.size(), attributes.lastModifiedTime(), attributes.fileKey());
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
