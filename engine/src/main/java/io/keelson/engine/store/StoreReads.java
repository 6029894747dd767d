package io.keelson.engine.store;

import io.keelson.engine.block.Allocation;
import io.keelson.engine.block.Change;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.read.BlockRead;
import io.keelson.engine.store.read.ColdReads;
import io.keelson.engine.store.wal.LogEntry;
import io.keelson.engine.store.wal.RecentRecords;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Reads of the volume. Each sees it as it is when the read is asked for, up to `upToLsn`, which is the commit position
/// or later.
public final class StoreReads {
    private static final int MAX_RUNS = 8192;
    private static final int MAX_CHUNKS = 16384;

    private final StoreWork work;
    private final Extent extent;
    private final RecentRecords recent;
    private final ColdReads coldReads;

    StoreReads(StoreWork work, Extent extent, RecentRecords recent) {
        this.work = work;
        this.extent = extent;
        this.recent = recent;
        this.coldReads = new ColdReads(work, extent.files);
    }

    /// `done` gets nothing if a block fails its checksum.
    public void read(long firstBlock, int count, long upToLsn, Consumer<Optional<ByteBuf>> done) {
        ByteBuf cached = readNowOrLater(firstBlock, count, upToLsn, done);
        if (cached != null) {
            work.soon(() -> done.accept(Optional.of(cached)), cached::release);
        }
    }

    /// Returns the blocks if they are all cached. The caller then releases them, and `later` is never called. Otherwise
    /// it returns null and goes on as [#read], so that a miss does not ask the cache twice.
    public @Nullable ByteBuf readNowOrLater(
            long firstBlock, int count, long upToLsn, Consumer<Optional<ByteBuf>> later) {
        return new BlockRead(extent, firstBlock, count, later).start(recent, upToLsn, coldReads);
    }

    /// Finds which blocks hold data.
    public Allocation allocation(long firstBlock, int count, long upToLsn) {
        int chunkBlocks = extent.chunkBlocks;
        long end = firstBlock + Math.min(count, MAX_CHUNKS * chunkBlocks);
        var runs = new ArrayList<>(List.of(0));
        for (long block = firstBlock; block < end && runs.size() < MAX_RUNS; ) {
            long chunk = block / chunkBlocks;
            long present = present(chunk, upToLsn) >>> (block % chunkBlocks);
            boolean data = (present & 1) == 1;
            long runEnd = block + Long.numberOfTrailingZeros(data ? ~present : present);
            int length = (int) (Math.min(runEnd, Math.min(end, (chunk + 1) * chunkBlocks)) - block);
            boolean lastIsData = runs.size() % 2 == 1;
            runs.add(data == lastIsData ? runs.removeLast() + length : length);
            block += length;
        }
        return new Allocation(runs);
    }

    private long present(long chunk, long upToLsn) {
        long decided = 0;
        long written = 0;
        for (LogEntry entry : recent.touching(chunk)) {
            Change change = entry.change();
            if (entry.lsn() <= upToLsn) {
                long covered = extent.geometry.mask(chunk, change);
                written |= change instanceof Change.Write ? covered & ~decided : 0;
                decided |= covered;
            }
        }
        return written | (extent.map.present(chunk) & ~decided);
    }
}
