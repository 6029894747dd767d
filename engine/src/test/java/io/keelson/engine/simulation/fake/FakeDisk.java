package io.keelson.engine.simulation.fake;

import io.keelson.engine.host.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// A disk in memory, which outlives the processes that mount it.
///
/// What a killed process wrote stays in the page cache. A power cut drops, reorders and tears by sector all that was
/// not synced, garbles some of those sectors, and may lose unsynced sizes, punches and names. A failed sync loses its
/// data too, but only once that leaves the cache; and in new space, also what is written to those cached pages later.
public final class FakeDisk {
    public enum Operation {
        READ,
        WRITE,
        WRITE_DURABLY,
        WRITE_BACK,
        SYNC,
        ALLOCATE,
        PUNCH,
        TRUNCATE,
        CREATE,
        RENAME,
        DELETE,
        SYNC_DIRECTORY
    }

    /// Sees each operation while it is under way: a durable write is in the cache, and anything else has yet to take
    /// effect. It may throw to fail the operation, and may kill the process or cut the power.
    public interface Observer {
        void during(Operation operation, String path) throws IOException;
    }

    private static final long PLENTY_BYTES = 1L << 40;

    private final Scheduler scheduler;
    private final Map<Inode, FakeLoop> locks = new HashMap<>();
    private Namespace names = new Namespace();
    private Observer observer = (_, _) -> {};
    private boolean canLock = true;
    private long capacityBytes = Long.MAX_VALUE;

    public FakeDisk(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /// The disk as one process sees it.
    public MountedDisk mount(FakeLoop process) {
        return new MountedDisk(this, process);
    }

    public void observe(Observer observer) {
        this.observer = observer;
    }

    /// The caller kills the processes that have the disk mounted.
    public void cutPower() {
        names.loseUnsynced(scheduler.random());
        names.files("").values().forEach(file -> file.loseUnsynced(scheduler.random()));
    }

    /// Becomes a clone of another disk as that is now, even in use.
    public void copyFrom(FakeDisk original) {
        names = original.names.copy();
    }

    /// Gains the entries that a directory has on another disk, as if that were a second disk of its machine.
    public void addAll(String directory, FakeDisk other) {
        try {
            names.addAll(directory, other.names);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void wipe() {
        names = new Namespace();
    }

    /// Another program takes all the rest, or with [Long#MAX_VALUE] gives it back. What is freed here can be used
    /// again.
    public void setFreeBytes(long bytes) {
        capacityBytes = bytes == Long.MAX_VALUE ? bytes : usedBytes("") + bytes;
    }

    public long freeBytes() {
        return isLimited() ? capacityBytes - usedBytes("") : PLENTY_BYTES;
    }

    boolean isLimited() {
        return capacityBytes != Long.MAX_VALUE;
    }

    public void loseLockSupport() {
        canLock = false;
    }

    /// The paths of all files under a directory.
    public List<String> files(String directory) {
        return List.copyOf(names.files(directory).keySet());
    }

    public long usedBytes(String directory) {
        return names.files(directory).values().stream()
                .mapToLong(FileContent::usedBytes)
                .sum();
    }

    public byte[] content(String path) {
        FileContent file = names.files(path).get(path);
        var bytes = new byte[Math.toIntExact(file.size())];
        file.read(0, ByteBuffer.wrap(bytes));
        return bytes;
    }

    /// Changes a file durably and behind the back of its owner, as rot does.
    public void overwrite(String path, long offset, byte[] bytes) {
        FileContent file = names.files(path).get(path);
        file.write(offset, ByteBuffer.wrap(bytes));
        file.sync();
    }

    public void flipBit(String path, int offset) {
        overwrite(path, offset, new byte[] {(byte) (content(path)[offset] ^ 1)});
    }

    /// Makes reads of a page fail until it is written again.
    public void breakSector(String path, long offset) {
        names.files(path).get(path).breakPage(offset);
    }

    /// Whether a live process holds the lock on any file under a directory.
    public boolean locked(String directory) {
        return names.files(directory).values().stream().anyMatch(this::held);
    }

    private boolean held(Inode file) {
        return locks.containsKey(file) && locks.get(file).alive();
    }

    Closeable lock(Inode file, FakeLoop process) throws IOException {
        if (!canLock || held(file)) {
            throw new Disk.LockRefusedException(canLock ? "the lock is held" : "the filesystem cannot lock");
        }
        locks.put(file, process);
        return () -> locks.remove(file, process);
    }

    Namespace names() {
        return names;
    }

    Scheduler scheduler() {
        return scheduler;
    }

    Observer observer() {
        return observer;
    }
}
