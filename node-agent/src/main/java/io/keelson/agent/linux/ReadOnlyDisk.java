package io.keelson.agent.linux;

import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;

/// A directory that can only be read, and so may be on a read-only mount. It has nothing to sync.
public final class ReadOnlyDisk implements Disk {
    private static final int LOCK_SHARED_NO_WAIT = 5;

    private final LinuxDisk disk;

    public ReadOnlyDisk(Path directory) {
        disk = new LinuxDisk(directory, directory);
    }

    @Override
    public DiskFile open(String path) throws IOException {
        return new ReadOnlyFile(Descriptor.openReadOnly(describe(path)));
    }

    /// Shared, since readers do not disturb each other. No agent can be using a copy that lacks the file, or a
    /// filesystem that cannot lock.
    @Override
    public Closeable lock(String path) throws IOException {
        Descriptor file;
        try {
            file = Descriptor.openReadOnly(describe(path));
        } catch (NoSuchFileException _) {
            return () -> {};
        }
        if (file.attempt(Syscall.FLOCK, LOCK_SHARED_NO_WAIT, 0, 0, 0) == -Syscall.EAGAIN) {
            file.close();
            throw new LockRefusedException(describe(path) + " is locked");
        }
        return file;
    }

    @Override
    public List<String> list(String directory) throws IOException {
        return disk.list(directory);
    }

    @Override
    public long freeBytes() {
        return 0;
    }

    @Override
    public long usedBytes(String directory) throws IOException {
        return disk.usedBytes(directory);
    }

    @Override
    public String describe(String path) {
        return Path.of(disk.describe(path)).normalize().toString();
    }

    @Override
    public DiskFile create(String path) throws IOException {
        throw refusal();
    }

    @Override
    public void createDirectory(String path) throws IOException {
        throw refusal();
    }

    @Override
    public void rename(String from, String to) throws IOException {
        throw refusal();
    }

    @Override
    public void delete(String path) throws IOException {
        throw refusal();
    }

    @Override
    public void syncDirectory(String directory) {}

    private static IOException refusal() {
        return new FileSystemException("the store is open only for reading");
    }

    private static final class ReadOnlyFile extends LinuxFile {
        ReadOnlyFile(Descriptor readOnly) throws IOException {
            super(readOnly);
        }

        /// Nothing was written here that the cache could hide.
        @Override
        public void readUncached(long offset, ByteBuffer target) throws IOException {
            read(offset, target);
        }

        @Override
        public void sync() {}

        @Override
        public void write(long offset, ByteBuffer source) throws IOException {
            throw refusal();
        }

        @Override
        public void writeDurably(long offset, ByteBuffer source) throws IOException {
            throw refusal();
        }

        @Override
        public void allocate(long length) throws IOException {
            throw refusal();
        }

        @Override
        public void punch(long offset, long length) throws IOException {
            throw refusal();
        }

        @Override
        public void truncate(long length) throws IOException {
            throw refusal();
        }
    }
}
