package io.keelson.engine.store.disk;

import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.host.Loop;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/// A disk as its stores use it. A call that finds no space draws on the [ReserveFile] and is made again, whole. A sync
/// never is: the kernel may have dropped the data, and would report success.
public record GuardedDisk(Disk disk, ReserveFile reserveFile, DiskScheduler scheduler) implements Disk {
    @Override
    public DiskFile open(String path) throws IOException {
        return new GuardedFile(disk.open(path));
    }

    @Override
    public DiskFile create(String path) throws IOException {
        return new GuardedFile(callWithReserve(() -> disk.create(path)));
    }

    @Override
    public void createDirectory(String path) throws IOException {
        runWithReserve(() -> disk.createDirectory(path));
    }

    @Override
    public List<String> list(String directory) throws IOException {
        return disk.list(directory);
    }

    @Override
    public void rename(String from, String to) throws IOException {
        runWithReserve(() -> disk.rename(from, to));
    }

    @Override
    public void delete(String path) throws IOException {
        disk.delete(path);
    }

    @Override
    public void syncDirectory(String directory) throws IOException {
        disk.syncDirectory(directory);
    }

    @Override
    public long freeBytes() throws IOException {
        return disk.freeBytes();
    }

    @Override
    public long usedBytes(String directory) throws IOException {
        return disk.usedBytes(directory);
    }

    @Override
    public Closeable lock(String path) throws IOException {
        return disk.lock(path);
    }

    @Override
    public String describe(String path) {
        return disk.describe(path);
    }

    private void runWithReserve(StoreWork.Step call) throws IOException {
        callWithReserve(() -> {
            call.run();
            return true;
        });
    }

    private <T> T callWithReserve(Loop.DiskWork<T> call) throws IOException {
        while (true) {
            try {
                return call.run();
            } catch (FullException refusal) {
                reserveFile.draw(DiskFile.PAGE_BYTES, refusal);
            }
        }
    }

    private final class GuardedFile implements DiskFile {
        private final DiskFile file;

        GuardedFile(DiskFile file) {
            this.file = file;
        }

        @Override
        public void read(long offset, ByteBuffer target) throws IOException {
            file.read(offset, target);
        }

        @Override
        public void readUncached(long offset, ByteBuffer target) throws IOException {
            file.readUncached(offset, target);
        }

        /// A miss starts a read of the disk, which can block once the device's queue is stuck.
        @Override
        public boolean readCached(long offset, ByteBuffer target) {
            return !scheduler.isSuspect() && file.readCached(offset, target);
        }

        @Override
        public void write(long offset, ByteBuffer source) throws IOException {
            write(offset, source, false);
        }

        @Override
        public void writeDurably(long offset, ByteBuffer source) throws IOException {
            write(offset, source, true);
        }

        private void write(long offset, ByteBuffer source, boolean durably) throws IOException {
            int start = source.position();
            while (true) {
                try {
                    if (durably) {
                        file.writeDurably(offset, source);
                    } else {
                        file.write(offset, source);
                    }
                    return;
                } catch (FullException refusal) {
                    reserveFile.draw(source.position(start).remaining(), refusal);
                }
            }
        }

        @Override
        public void writeBack(long offset, long length) throws IOException {
            file.writeBack(offset, length);
        }

        @Override
        public void sync() throws IOException {
            file.sync();
        }

        @Override
        public void sync(long offset, long length) throws IOException {
            file.sync(offset, length);
        }

        @Override
        public void dropCache() throws IOException {
            file.dropCache();
        }

        @Override
        public void growDurably(long length) throws IOException {
            file.growDurably(length);
        }

        /// Space that is wanted ahead of need is not worth the reserve.
        @Override
        public void allocate(long length) throws IOException {
            file.allocate(length);
        }

        @Override
        public void punch(long offset, long length) throws IOException {
            runWithReserve(() -> file.punch(offset, length));
        }

        @Override
        public void truncate(long length) throws IOException {
            runWithReserve(() -> file.truncate(length));
        }

        @Override
        public long size() throws IOException {
            return file.size();
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }
}
