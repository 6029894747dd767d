package io.keelson.engine.repair;

import io.keelson.engine.block.Snapshot;
import io.keelson.engine.host.Backoff;
import io.keelson.engine.host.Loop;
import io.keelson.engine.store.Store;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/// A client's read that has met a damaged block. It is made again after each attempt at a repair, and fails only
/// once every replica has said that it has no good copy either: while one that may is away, the read waits.
final class RepairedRead {
    private static final Duration MAX_PAUSE = Duration.ofSeconds(2);

    private final Store store;
    private final Repairs repairs;
    private final long firstBlock;
    private final int count;
    private final Reader reader;
    private final Backoff retry;
    private int awaited;
    private boolean lost;

    /// @param upToLsn the position to read at, each time
    /// @param wanted whether anyone still waits
    /// @param done gets nothing if a block is lost
    record Reader(LongSupplier upToLsn, BooleanSupplier wanted, Consumer<Optional<ByteBuf>> done) {}

    RepairedRead(Store store, Loop loop, Repairs repairs, long firstBlock, int count, Reader reader) {
        this.store = store;
        this.repairs = repairs;
        this.firstBlock = firstBlock;
        this.count = count;
        this.reader = reader;
        this.retry = new Backoff(loop, MAX_PAUSE, this::repair);
    }

    void repair() {
        if (!reader.wanted.getAsBoolean()) {
            return;
        }
        long[] regions = store.geometry().regionsOf(firstBlock, firstBlock + count);
        awaited = regions.length;
        for (long region : regions) {
            long needed = store.geometry().mask(region, firstBlock, firstBlock + count);
            repairs.repair(new Repairs.Place(Snapshot.LIVE, region), result -> {
                lost |= (result.lost() & needed) != 0;
                if (--awaited == 0 && reader.wanted.getAsBoolean()) {
                    read();
                }
            });
        }
    }

    private void read() {
        store.reads().read(firstBlock, count, reader.upToLsn.getAsLong(), blocks -> {
            if (blocks.isPresent() || lost) {
                reader.done.accept(blocks);
            } else {
                retry.retry();
            }
        });
    }
}
