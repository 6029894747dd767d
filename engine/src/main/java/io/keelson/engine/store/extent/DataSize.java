package io.keelson.engine.store.extent;

import io.keelson.engine.host.DiskFile;
import java.io.IOException;

/// Keeps the data file's durable size ahead of every write. From Linux 5.5 to 6.6, ext4 does not sync the size that
/// a direct, synced write gives a file, so a power cut would take that write from all replicas at once.
final class DataSize {
    private static final int MIN_STEP_CHUNKS = 4;
    private static final long MAX_STEP_BYTES = 1L << 30;
    /// ext4 refuses a larger file, even a sparse one.
    private static final long MAX_AHEAD_BYTES = (1L << 44) - DiskFile.PAGE_BYTES;

    private final DiskFile data;
    private final int chunkBytes;
    /// Nothing is taken on trust from an earlier run.
    private volatile long durableBytes;

    DataSize(DiskFile data, int chunkBytes) {
        this.data = data;
        this.chunkBytes = chunkBytes;
    }

    /// Cached writes come here too: one that grew the file by itself could be cut off by a growth under way.
    void require(long endOffset) throws IOException {
        if (endOffset > durableBytes) {
            grow(endOffset);
        }
    }

    private synchronized void grow(long endOffset) throws IOException {
        if (endOffset > durableBytes) {
            long size = Math.ceilDiv(data.size(), DiskFile.PAGE_BYTES) * DiskFile.PAGE_BYTES;
            long next = endOffset <= size ? size : Math.max(endOffset, ahead(endOffset));
            data.growDurably(next);
            durableBytes = next;
        }
    }

    private long ahead(long endOffset) {
        long step = Math.clamp(endOffset / 4, (long) MIN_STEP_CHUNKS * chunkBytes, MAX_STEP_BYTES);
        return Math.min((endOffset + step) / chunkBytes * chunkBytes, MAX_AHEAD_BYTES);
    }
}
