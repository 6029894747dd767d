package io.keelson.engine.store.format;

import static io.keelson.engine.host.DiskFile.PAGE_BYTES;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/// A small file that is read and written whole: a checksum, a length, and the content.
public final class SealedFile {
    private static final int HEADER_BYTES = 8;

    private SealedFile() {}

    /// Overwrites in place, so that a file with space to spare can be written on a full disk.
    public static void write(Disk disk, String path, ByteBuf content) throws IOException {
        try (DiskFile file = disk.create(path)) {
            file.write(0, sealed(content));
            file.sync();
        }
    }

    public static ByteBuffer sealed(ByteBuf content) {
        var sealed = ByteBuffer.allocate(HEADER_BYTES + content.readableBytes());
        sealed.putInt(0).putInt(content.readableBytes()).put(content.nioBuffer());
        sealed.putInt(0, Blocks.checksum(sealed.position(Integer.BYTES)));
        return sealed.rewind();
    }

    /// As [#read], for a file that can be done without: one on a bad sector is damaged too.
    public static Optional<ByteBuf> readIfReadable(Disk disk, String path) {
        try {
            return read(disk, path);
        } catch (IOException failure) {
            LoggerFactory.getLogger(SealedFile.class)
                    .warn("Cannot read {}: {}", disk.describe(path), failure.getMessage());
            return Optional.empty();
        }
    }

    /// Returns nothing if the file is missing, torn or damaged.
    public static Optional<ByteBuf> read(Disk disk, String path) throws IOException {
        try (DiskFile file = disk.open(path)) {
            var header = ByteBuffer.allocate(HEADER_BYTES);
            file.read(0, header);
            int length = header.getInt(Integer.BYTES);
            if (length < 0 || length > file.size() - HEADER_BYTES) {
                return Optional.empty();
            }
            var covered = ByteBuffer.allocate(Integer.BYTES + length);
            file.read(Integer.BYTES, covered);
            return Blocks.checksum(covered.rewind()) == header.getInt(0)
                    ? Optional.of(Unpooled.wrappedBuffer(covered.array()).skipBytes(Integer.BYTES))
                    : Optional.empty();
        } catch (NoSuchFileException missing) {
            return Optional.empty();
        }
    }

    /// Whether the disk itself, past the page cache, has `content` in the file.
    static boolean isOnDisk(Disk disk, String path, ByteBuf content) {
        ByteBuffer expected = sealed(content);
        return readUncached(disk, path, 0, expected.remaining())
                .filter(expected::equals)
                .isPresent();
    }

    /// Reads from the start of a page of any file. It gives nothing if that fails.
    public static Optional<ByteBuffer> readUncached(Disk disk, String path, long offset, int length) {
        var bytes = ByteBuffer.allocate(Math.ceilDiv(length, PAGE_BYTES) * PAGE_BYTES);
        try (DiskFile file = disk.open(path)) {
            file.readUncached(offset, bytes);
            return Optional.of(bytes.slice(0, length));
        } catch (IOException _) {
            return Optional.empty();
        }
    }
}
