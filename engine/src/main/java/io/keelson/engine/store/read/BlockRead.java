package io.keelson.engine.store.read;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Change;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.wal.LogEntry;
import io.keelson.engine.store.wal.RecentRecords;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// One read: recent records laid over the extent, as they stand when it starts.
public final class BlockRead {
    private final Extent extent;
    private final long firstBlock;
    private final long endBlock;
    private final ByteBuf result;
    private final Consumer<Optional<ByteBuf>> done;
    private final List<Run> stored = new ArrayList<>(1);
    private boolean intact = true;

    /// Blocks that lie side by side both in the data file and in the result.
    private record Run(long address, int index, int count) {}

    public BlockRead(Extent extent, long firstBlock, int count, Consumer<Optional<ByteBuf>> done) {
        this.done = done;
        this.extent = extent;
        this.firstBlock = firstBlock;
        this.endBlock = firstBlock + count;
        this.result = extent.files.allocator().directBuffer(count * BLOCK_BYTES).writerIndex(count * BLOCK_BYTES);
    }

    /// Returns the blocks if memory and the page cache have them all. Otherwise `done` gets them later.
    public @Nullable ByteBuf start(RecentRecords recent, long upToLsn, ColdReads coldReads) {
        int chunkBlocks = extent.chunkBlocks;
        for (long chunk = firstBlock / chunkBlocks; chunk * chunkBlocks < endBlock; chunk++) {
            long wanted = extent.geometry.mask(chunk, firstBlock, endBlock);
            planStored(chunk, fillFromRecent(recent, upToLsn, chunk, wanted));
        }
        stored.removeIf(run -> extent.files.readCached(run.address, target(run)));
        if (stored.isEmpty()) {
            return result;
        }
        // A slot with another reference is neither overwritten nor reused.
        forEachSlot(extent.slots::retain);
        coldReads.add(this);
        return null;
    }

    /// Reads what the page cache lacked.
    void readStored() throws IOException {
        for (Run run : stored) {
            intact &= Arrays.equals(extent.files.read(run.address, target(run)), Blocks.checksums(target(run)));
        }
    }

    void answer() {
        done.accept(intact ? Optional.of(result) : Optional.empty());
    }

    public void release() {
        forEachSlot(extent.slots::release);
        result.release();
    }

    /// The slot of all that the page cache lacked, if that is a part of one.
    OptionalInt soleSlot() {
        Run run = stored.getFirst();
        return stored.size() == 1 && run.count < extent.chunkBlocks
                ? OptionalInt.of((int) (run.address / extent.chunkBlocks))
                : OptionalInt.empty();
    }

    public int bytes() {
        return result.readableBytes();
    }

    /// Returns the blocks that no record covers.
    private long fillFromRecent(RecentRecords recent, long upToLsn, long chunk, long wanted) {
        long start = chunk * extent.chunkBlocks;
        for (LogEntry entry : recent.touching(chunk)) {
            Change change = entry.change();
            long covered = wanted & extent.geometry.mask(chunk, change);
            if (covered != 0 && entry.lsn() <= upToLsn) {
                Blocks.forEachRun(covered, (index, count) -> fill(change, start + index, count));
                wanted &= ~covered;
            }
            if (wanted == 0) {
                break;
            }
        }
        return wanted;
    }

    private void fill(Change change, long block, int count) {
        if (change instanceof Change.Write write) {
            int source = write.data().readerIndex() + (int) (block - write.firstBlock()) * BLOCK_BYTES;
            result.setBytes(indexOf(block) * BLOCK_BYTES, write.data(), source, count * BLOCK_BYTES);
        } else {
            fillZeros(block, count);
        }
    }

    private void fillZeros(long block, int count) {
        result.setZero(indexOf(block) * BLOCK_BYTES, count * BLOCK_BYTES);
    }

    private void planStored(long chunk, long wanted) {
        long start = chunk * extent.chunkBlocks;
        long present = extent.map.present(chunk);
        int slot = extent.slotToRead(chunk);
        Blocks.forEachRun(wanted & ~present, (index, count) -> fillZeros(start + index, count));
        Blocks.forEachRun(
                wanted & present,
                (index, count) -> add(new Run(extent.files.address(slot, index), indexOf(start + index), count)));
    }

    private void add(Run run) {
        Run last = stored.isEmpty() ? null : stored.getLast();
        if (last != null && last.address + last.count == run.address && last.index + last.count == run.index) {
            stored.set(stored.size() - 1, new Run(last.address, last.index, last.count + run.count));
        } else {
            stored.add(run);
        }
    }

    private void forEachSlot(IntConsumer action) {
        for (Run run : stored) {
            int lastSlot = (int) ((run.address + run.count - 1) / extent.chunkBlocks);
            IntStream.rangeClosed((int) (run.address / extent.chunkBlocks), lastSlot)
                    .forEach(action);
        }
    }

    private ByteBuffer target(Run run) {
        return result.nioBuffer(run.index * BLOCK_BYTES, run.count * BLOCK_BYTES);
    }

    private int indexOf(long block) {
        return (int) (block - firstBlock);
    }
}
