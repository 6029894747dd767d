package io.keelson.engine.store;

import io.keelson.engine.block.Allocation;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.read.AllocationScan;
import io.keelson.engine.store.read.BlockRead;
import io.keelson.engine.store.read.ColdReads;
import io.keelson.engine.store.wal.RecentRecords;
import io.netty.buffer.ByteBuf;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Reads of the volume. Each sees it as it is when the read is asked for, up to `upToLsn`, which is the commit position
/// or later.
public final class StoreReads {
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

    public Allocation allocation(long firstBlock, int count, long upToLsn) {
        return new AllocationScan(extent, recent, upToLsn).of(firstBlock, count);
    }
}
