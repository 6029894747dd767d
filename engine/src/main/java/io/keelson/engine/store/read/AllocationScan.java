package io.keelson.engine.store.read;

import io.keelson.engine.block.Allocation;
import io.keelson.engine.block.Change;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.wal.LogEntry;
import io.keelson.engine.store.wal.RecentRecords;
import java.util.ArrayList;
import java.util.List;

/// Finds which blocks of the volume hold data as of `upToLsn`.
public record AllocationScan(Extent extent, RecentRecords recent, long upToLsn) {
    private static final int MAX_RUNS = 8192;
    private static final int MAX_CHUNKS = 16384;

    public Allocation of(long firstBlock, int count) {
        int chunkBlocks = extent.chunkBlocks;
        long end = firstBlock + Math.min(count, MAX_CHUNKS * chunkBlocks);
        var runs = new ArrayList<>(List.of(0));
        for (long block = firstBlock; block < end && runs.size() < MAX_RUNS; ) {
            long chunk = block / chunkBlocks;
            long present = present(chunk) >>> (block % chunkBlocks);
            boolean data = (present & 1) == 1;
            long runEnd = block + Long.numberOfTrailingZeros(data ? ~present : present);
            int length = (int) (Math.min(runEnd, Math.min(end, (chunk + 1) * chunkBlocks)) - block);
            boolean lastIsData = runs.size() % 2 == 1;
            runs.add(data == lastIsData ? runs.removeLast() + length : length);
            block += length;
        }
        return new Allocation(runs);
    }

    private long present(long chunk) {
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
