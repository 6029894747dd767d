package io.keelson.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// A sparse file that gets its name only when it is whole and durable. Until then it is a hidden draft beside that
/// name, locked so that a later run can tell a leftover from one in use.
final class FileTarget implements ImageTarget {
    /// A shorter run is not worth a request of its own to the disk.
    private static final int LEAST_DIRECT_BYTES = 128 << 10;

    /// At most 200 bytes of UTF-8, so that the draft's name stays legal.
    private static final int MOST_NAME_CHARACTERS = 50;

    private final Path path;
    private final Path draft;
    private final boolean overwrite;
    private final FileChannel channel;
    private final @Nullable DirectWrites direct;
    private long endBytes;

    FileTarget(Path path, boolean overwrite) throws IOException {
        this.path = path;
        this.overwrite = overwrite;
        if (!Files.isDirectory(directory())) {
            throw new RefusedException("There is no directory " + directory() + ". Make it, or give another.");
        }
        draft = path.resolveSibling("." + shorten(String.valueOf(path.getFileName())) + ".keelson-partial");
        removeLeftover();
        var ownerOnly = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));
        channel = FileChannel.open(draft, Set.of(CREATE_NEW, WRITE), ownerOnly);
        requireLock(channel);
        direct = DirectWrites.to(draft).orElse(null);
    }

    private static String shorten(String name) {
        return name.length() <= MOST_NAME_CHARACTERS ? name : Integer.toHexString(name.hashCode());
    }

    private Path directory() {
        return path.resolveSibling("");
    }

    private void removeLeftover() throws IOException {
        if (Files.isRegularFile(draft, NOFOLLOW_LINKS)) {
            try (FileChannel leftover = FileChannel.open(draft, WRITE, NOFOLLOW_LINKS)) {
                requireLock(leftover);
                Files.delete(draft);
            }
        }
    }

    private void requireLock(FileChannel file) throws IOException {
        if (file.tryLock() == null) {
            throw new RefusedException("Another export is writing " + path + ". Wait for it, or give another name.");
        }
    }

    @Override
    public void begin(long sizeBytes) {}

    @Override
    public void write(long offset, ByteBuffer data) throws IOException {
        endBytes = offset + data.remaining();
        if (direct != null && data.remaining() >= LEAST_DIRECT_BYTES) {
            direct.write(offset, data);
        }
        while (data.hasRemaining()) {
            channel.write(data, endBytes - data.remaining());
        }
    }

    @Override
    public void finish(long sizeBytes) throws IOException {
        if (direct != null) {
            direct.drain();
        }
        if (endBytes < sizeBytes) {
            // Java can lengthen a file only by a write. Cutting that off again leaves no block behind.
            channel.write(ByteBuffer.allocate(1), sizeBytes);
            channel.truncate(sizeBytes);
        }
        channel.force(true);
        publish();
        try (FileChannel names = FileChannel.open(directory())) {
            names.force(true);
        }
    }

    private synchronized void publish() throws IOException {
        if (overwrite) {
            Files.move(draft, path, StandardCopyOption.ATOMIC_MOVE);
        } else {
            try {
                linkOrMove();
            } catch (FileAlreadyExistsException _) {
                throw new RefusedException(path + " appeared meanwhile, and was left alone. Give another name.");
            }
        }
        channel.close();
    }

    /// A link, unlike a rename, never replaces a file. Not every filesystem has links.
    private void linkOrMove() throws IOException {
        try {
            Files.createLink(path, draft);
        } catch (FileSystemException | UnsupportedOperationException _) {
            Files.move(draft, path);
        }
        Files.deleteIfExists(draft);
    }

    /// Any thread may call it.
    @Override
    public synchronized void close() throws IOException {
        if (channel.isOpen()) {
            try (channel) {
                Files.deleteIfExists(draft);
            }
        }
        if (direct != null) {
            direct.close();
        }
    }
}
