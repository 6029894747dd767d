package io.keelson.agent.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;

/// A directory on a local filesystem. What it makes, only the agent's user can read.
public final class LinuxDisk implements Disk {
    private static final FileAttribute<?> OWNER_ONLY =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
    private static final int LOCK_EXCLUSIVE_NO_WAIT = 6;
    private static final int AT_SYMLINK_NOFOLLOW = 0x100;
    private static final int STAT_BYTES = 144;
    private static final int STAT_BLOCKS_OFFSET = 64;
    private static final int STAT_BLOCK_BYTES = 512;

    private final Path root;
    private final Path name;

    /// Makes the directory if it is missing.
    public LinuxDisk(Path directory) throws IOException {
        this(directory.toAbsolutePath(), directory.toAbsolutePath());
        createDurably(root);
    }

    /// Reaches the directory `name` through `root`, such as the path of a [PinnedPath].
    public LinuxDisk(Path root, Path name) {
        this.root = root;
        this.name = name;
    }

    @Override
    public long freeBytes() {
        return root.toFile().getUsableSpace();
    }

    public long capacityBytes() {
        return root.toFile().getTotalSpace();
    }

    @Override
    public DiskFile open(String path) throws IOException {
        return new LinuxFile(descriptor(path, Descriptor.EXISTING));
    }

    @Override
    public DiskFile create(String path) throws IOException {
        return new LinuxFile(descriptor(path, Descriptor.CREATE));
    }

    @Override
    public void createDirectory(String path) throws IOException {
        try {
            createUnlessPresent(resolve(path));
        } catch (FileSystemException failure) {
            throw explain(failure, path);
        }
    }

    @Override
    public List<String> list(String directory) throws IOException {
        return children(resolve(directory)).stream()
                .map(child -> String.valueOf(child.getFileName()))
                .sorted()
                .toList();
    }

    @Override
    public void rename(String from, String to) throws IOException {
        if (Files.exists(resolve(to), NOFOLLOW_LINKS)) {
            throw new FileAlreadyExistsException(describe(to), null, "the name is taken");
        }
        try {
            Files.move(resolve(from), resolve(to), StandardCopyOption.ATOMIC_MOVE);
        } catch (FileSystemException failure) {
            throw explain(failure, to);
        }
    }

    @Override
    public void delete(String path) throws IOException {
        deleteTree(resolve(path));
    }

    @Override
    public void syncDirectory(String directory) throws IOException {
        sync(resolve(directory));
    }

    @Override
    public long usedBytes(String directory) throws IOException {
        long total = 0;
        for (Path child : children(resolve(directory))) {
            total += Files.isDirectory(child, NOFOLLOW_LINKS)
                    ? usedBytes(root.relativize(child).toString())
                    : allocatedBytes(child);
        }
        return total;
    }

    /// Uses `flock`. A POSIX lock would end when the process closed any descriptor of the file, as a refused second
    /// attempt does.
    @Override
    public Closeable lock(String path) throws IOException {
        Descriptor file = descriptor(path, Descriptor.CREATE);
        long result = file.attempt(Syscall.FLOCK, LOCK_EXCLUSIVE_NO_WAIT, 0, 0, 0);
        if (result == 0) {
            return file;
        }
        file.close();
        throw new LockRefusedException(
                result == -Syscall.EAGAIN
                        ? describe(path) + " is locked: another agent is using this directory"
                        : describe(path) + " cannot be locked (" + Syscall.errorText(result) + "): use ext4 or XFS");
    }

    @Override
    public String describe(String path) {
        return name.resolve(path).toString();
    }

    private Descriptor descriptor(String path, int flags) throws IOException {
        return Descriptor.open(resolve(path).toString(), describe(path), flags);
    }

    private IOException explain(FileSystemException failure, String path) {
        return Syscall.meansFull(failure) ? new FullException(describe(path) + ": " + failure.getReason()) : failure;
    }

    private Path resolve(String path) {
        if (path.startsWith("/") || ("/" + path + "/").contains("/../")) {
            throw new IllegalArgumentException(path + " is outside the disk " + root);
        }
        return root.resolve(path);
    }

    /// Makes a directory and its parents, unless they are there.
    public static void createDurably(Path directory) throws IOException {
        Path parent = directory.getParent();
        if (parent != null && !Files.isDirectory(directory)) {
            createDurably(parent);
            createUnlessPresent(directory);
            sync(parent);
        }
    }

    private static void createUnlessPresent(Path directory) throws IOException {
        try {
            Files.createDirectory(directory, OWNER_ONLY);
        } catch (FileAlreadyExistsException _) {
            if (!Files.isDirectory(directory)) {
                throw new FileAlreadyExistsException(directory.toString(), null, "it is not a directory");
            }
        }
    }

    /// Syncs a file or a directory.
    public static void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path)) {
            channel.force(true);
        }
    }

    private static List<Path> children(Path directory) throws IOException {
        try (Stream<Path> children = Files.list(directory)) {
            return children.toList();
        } catch (NoSuchFileException _) {
            return List.of();
        } catch (UncheckedIOException e) {
            throw new IOException("cannot list " + directory + ": " + e.getMessage(), e);
        }
    }

    private static void deleteTree(Path path) throws IOException {
        if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
            for (Path child : children(path)) {
                deleteTree(child);
            }
        }
        Files.deleteIfExists(path);
    }

    private static long allocatedBytes(Path file) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment status = arena.allocate(STAT_BYTES, Long.BYTES);
            long name = arena.allocateFrom(file.toString()).address();
            long result = Syscall.FSTATAT.call(Syscall.AT_FDCWD, name, status.address(), AT_SYMLINK_NOFOLLOW);
            if (result == -Syscall.ENOENT) {
                return 0; // Deleted since it was listed.
            }
            Syscall.FSTATAT.check(result, file.toString());
            return status.get(JAVA_LONG, STAT_BLOCKS_OFFSET) * STAT_BLOCK_BYTES;
        }
    }
}
