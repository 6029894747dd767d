package io.keelson.agent.disks;

import io.keelson.engine.host.Disk;
import io.keelson.engine.store.DiskStores;
import java.io.IOException;

/// What a disk's stores take up. Counting visits every file, so it is done only when the free space has moved, and
/// for a small share of the time.
final class UsedSpace {
    private static final int REST_FACTOR = 200;

    private long usedBytes;
    private long freeWhenCounted = -1;
    private long dueNanos = System.nanoTime();

    long measure(Disk disk, long freeBytes) throws IOException {
        long start = System.nanoTime();
        if (freeBytes != freeWhenCounted && start - dueNanos >= 0) {
            usedBytes = disk.usedBytes(DiskStores.STORES);
            freeWhenCounted = freeBytes;
            dueNanos = start + Math.min(REST_FACTOR * (System.nanoTime() - start), 60_000_000_000L);
        }
        return usedBytes;
    }

    void forget() {
        freeWhenCounted = -1;
        dueNanos = System.nanoTime();
    }
}
