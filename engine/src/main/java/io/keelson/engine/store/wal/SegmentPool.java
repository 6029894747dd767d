package io.keelson.engine.store.wal;

import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.store.disk.FreeSpace;
import io.keelson.engine.store.disk.StoreSettings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/// A disk's spare WAL segments. They are recycled because a sync into unwritten space also commits the filesystem's
/// journal. Their old groups do no harm: each names the store and the segment that it was written for.
public final class SegmentPool {
    public static final String DIRECTORY = "segments";

    private static final int FILL_BYTES = 256 << 10;

    private final Disk disk;
    private final FreeSpace room;
    private final StoreSettings settings;
    private final Deque<String> spares = new ArrayDeque<>();
    private long nextName;

    public SegmentPool(Disk disk, FreeSpace room, StoreSettings settings) {
        this.room = room;
        this.disk = disk;
        this.settings = settings;
    }

    /// Puts a segment at `path`, durably. Unless it is wanted ahead of need, a new one is sparse.
    public DiskFile take(String directory, String path, boolean ahead) throws IOException {
        String spare = poll();
        if (spare != null) {
            disk.rename(spare, path);
        }
        try (DiskFile file = disk.create(path)) {
            // A spare is short if its making was interrupted. Direct writes must not be the ones to grow it.
            if (spare == null || file.size() < settings.segmentBytes()) {
                file.truncate(settings.segmentBytes());
                if (ahead && disk.freeBytes() - room.keptBytes() > 2L * settings.segmentBytes()) {
                    fill(file);
                }
                file.sync();
            }
        }
        disk.syncDirectory(directory);
        return disk.open(path);
    }

    public void giveBack(String path) throws IOException {
        String spare = nameIfRoom();
        if (spare == null) {
            disk.delete(path);
            return;
        }
        disk.rename(path, spare);
        synchronized (this) {
            spares.push(spare);
        }
    }

    private void fill(DiskFile file) throws IOException {
        try {
            file.allocate(settings.segmentBytes());
        } catch (Disk.FullException _) {
            return; // A sparse one is only slower.
        }
        var zeros = ByteBuffer.allocate(Math.min(FILL_BYTES, settings.segmentBytes()));
        for (int offset = 0; offset < settings.segmentBytes(); offset += FILL_BYTES) {
            int length = Math.min(FILL_BYTES, settings.segmentBytes() - offset);
            file.writeDurably(offset, zeros.slice(0, length));
        }
    }

    private synchronized @Nullable String poll() {
        return spares.poll();
    }

    private synchronized @Nullable String nameIfRoom() {
        return spares.size() < settings.pooledSegments() ? DIRECTORY + "/" + nextName++ : null;
    }
}
