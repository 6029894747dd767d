package io.keelson.engine.simulation.fake;

import static io.keelson.engine.host.DiskFile.PAGE_BYTES;

import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.simulation.fake.FakeDisk.Operation;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.NoSuchFileException;
import java.util.List;

/// One process's use of a [FakeDisk]. It refuses a call that may block unless offloaded work makes it.
public final class MountedDisk implements Disk {
    private final FakeDisk disk;
    private final FakeLoop process;
    private int openFiles;
    private boolean hadError;

    MountedDisk(FakeDisk disk, FakeLoop process) {
        this.disk = disk;
        this.process = process;
    }

    public boolean hadError() {
        return hadError;
    }

    /// Counts as an error: the process cannot write what it wanted to.
    public void noteUnplugged() {
        hadError = true;
    }

    public int openFiles() {
        return openFiles;
    }

    @Override
    public DiskFile open(String path) throws IOException {
        process.block(mayInterleave(path));
        if (disk.names().find(path).orElse(null) instanceof FileContent content) {
            return new OpenFile(path, content);
        }
        throw new NoSuchFileException(path);
    }

    @Override
    public DiskFile create(String path) throws IOException {
        begin(Operation.CREATE, path);
        return new OpenFile(path, (FileContent) disk.names().findOrAdd(path, FileContent::new));
    }

    @Override
    public void createDirectory(String path) throws IOException {
        begin(Operation.CREATE, path);
        disk.names().findOrAdd(path, Inode.Directory::new);
    }

    @Override
    public List<String> list(String directory) {
        process.block();
        return disk.names().list(directory);
    }

    @Override
    public void rename(String from, String to) throws IOException {
        begin(Operation.RENAME, from);
        disk.names().rename(from, to);
    }

    @Override
    public void delete(String path) throws IOException {
        begin(Operation.DELETE, path);
        disk.names().delete(path);
    }

    @Override
    public void syncDirectory(String directory) throws IOException {
        begin(Operation.SYNC_DIRECTORY, directory);
        disk.names().sync(directory);
    }

    @Override
    public long freeBytes() {
        process.block();
        return disk.freeBytes();
    }

    @Override
    public long usedBytes(String directory) {
        process.block();
        return disk.usedBytes(directory);
    }

    @Override
    public Closeable lock(String path) throws IOException {
        process.block();
        return disk.lock(disk.names().findOrAdd(path, FileContent::new), process);
    }

    @Override
    public String describe(String path) {
        return "/disk/" + path;
    }

    /// The store writes its checksums under a lock, which keeps other threads out but not this one.
    private static boolean mayInterleave(String path) {
        return !path.contains("/checksums");
    }

    private void begin(Operation operation, String path) throws IOException {
        process.block();
        announce(operation, path);
    }

    private void announce(Operation operation, String path) throws IOException {
        try {
            disk.observer().during(operation, path);
        } catch (IOException injected) {
            hadError = true;
            throw injected;
        }
        process.requireAlive();
    }

    private final class OpenFile implements DiskFile {
        private final String path;
        private final FileContent content;
        private final Descriptor cached;
        private final Descriptor durable;
        private boolean closed;

        OpenFile(String path, FileContent content) {
            this.path = path;
            this.content = content;
            cached = new Descriptor();
            durable = new Descriptor();
            openFiles++;
            if (disk.scheduler().oneIn(8)) {
                content.evictAbandoned(0, Long.MAX_VALUE);
            }
        }

        @Override
        public void read(long offset, ByteBuffer target) throws IOException {
            startRead(offset, target.remaining());
            content.read(offset, target);
        }

        private void startRead(long offset, int length) throws IOException {
            start(Operation.READ);
            if (!content.isReadable(offset, length)) {
                throw new IOException("a bad sector in " + path);
            }
        }

        @Override
        public void readUncached(long offset, ByteBuffer target) throws IOException {
            if ((offset | target.remaining()) % PAGE_BYTES != 0) {
                throw new AssertionError("an uncached read at " + offset + " is not aligned");
            }
            startRead(offset, target.remaining());
            content.readUncached(offset, target);
        }

        @Override
        public boolean readCached(long offset, ByteBuffer target) {
            if (closed || disk.scheduler().oneIn(3) || !content.isReadable(offset, target.remaining())) {
                return false;
            }
            content.read(offset, target);
            return true;
        }

        @Override
        public void write(long offset, ByteBuffer source) throws IOException {
            start(Operation.WRITE);
            requireSpace(offset, source.remaining());
            content.write(offset, source);
        }

        @Override
        public void writeDurably(long offset, ByteBuffer source) throws IOException {
            enter();
            requireSpace(offset, source.remaining());
            long end = offset + source.remaining();
            content.evictAbandoned(offset, source.remaining());
            content.write(offset, source);
            if (offset % PAGE_BYTES != 0 || end % PAGE_BYTES != 0) {
                throw new AssertionError("a durable write from " + offset + " to " + end + " is not aligned");
            }
            long length = end - offset;
            announceSync(
                    Operation.WRITE_DURABLY,
                    () -> content.failDirectWrite(
                            offset, length, disk.scheduler().random()));
            content.syncPages(offset, length);
        }

        @Override
        public void writeBack(long offset, long length) throws IOException {
            enter();
            cached.flush(Operation.WRITE_BACK);
        }

        @Override
        public void sync() throws IOException {
            enter();
            cached.flush(Operation.SYNC);
            content.sync();
        }

        @Override
        public void sync(long offset, long length) throws IOException {
            enter();
            cached.flush(Operation.SYNC);
            content.sync(offset, length);
        }

        @Override
        public void dropCache() throws IOException {
            sync();
            content.evictAbandoned(0, Long.MAX_VALUE);
        }

        @Override
        public void growDurably(long length) throws IOException {
            process.block(false); // Under a lock too.
            announce(Operation.TRUNCATE, path);
            if (length < content.size()) {
                throw new AssertionError("a growth of " + path + " cuts it short");
            }
            content.truncate(length);
            durable.flush(Operation.SYNC);
            content.sync(length - PAGE_BYTES, PAGE_BYTES);
        }

        @Override
        public void allocate(long length) throws IOException {
            start(Operation.ALLOCATE);
            requireSpace(0, length);
            content.allocate(length);
        }

        @Override
        public void punch(long offset, long length) throws IOException {
            start(Operation.PUNCH);
            content.punch(offset, length);
        }

        @Override
        public void truncate(long length) throws IOException {
            start(Operation.TRUNCATE);
            content.truncate(length);
        }

        @Override
        public long size() throws IOException {
            enter();
            return content.size();
        }

        @Override
        public void close() {
            openFiles -= closed ? 0 : 1;
            closed = true;
        }

        private void requireSpace(long offset, long length) throws FullException {
            if (disk.isLimited() && content.missingBytes(offset, length) > Math.max(0, disk.freeBytes())) {
                hadError = true;
                throw new FullException(path + ": no space left on device");
            }
        }

        private void enter() throws IOException {
            process.block(mayInterleave(path));
            if (closed) {
                throw new ClosedChannelException();
            }
        }

        private void start(Operation operation) throws IOException {
            enter();
            announce(operation, path);
        }

        private void announceSync(Operation operation, Runnable onFailure) throws IOException {
            try {
                announce(operation, path);
            } catch (IOException e) {
                onFailure.run();
                throw e;
            }
        }

        /// Hears once of each failed write-back of the file, whichever call met it.
        private final class Descriptor {
            private int heardFailures = content.failedSyncs();

            void flush(Operation operation) throws IOException {
                try {
                    announceSync(
                            operation, () -> content.failSync(disk.scheduler().random()));
                    if (heardFailures < content.failedSyncs()) {
                        throw new IOException("an earlier write-back of " + path + " failed");
                    }
                } finally {
                    heardFailures = content.failedSyncs();
                }
            }
        }
    }
}
