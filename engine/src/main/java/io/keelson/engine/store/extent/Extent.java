package io.keelson.engine.store.extent;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.store.disk.StoreWork;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/// The volume's blocks as of the last applied record.
///
/// Changes come in batches, one at a time. Planning a batch updates the map at once, on the loop, and yields the
/// disk writes. Until they have run, readers take the batch's blocks from the records in memory.
public final class Extent {
    public final ExtentFiles files;
    public final Slots slots = new Slots();
    public final ChunkMap map = new ChunkMap(slots);
    public final Snapshots snapshots;
    public final MapFile mapFile = new MapFile();
    public final Geometry geometry;
    public final int chunkBlocks;

    private List<StoreWork.Step> steps = new ArrayList<>();

    /// For each chunk that this batch copies on write, the slot that still has its other blocks.
    private final Map<Long, Integer> moving = new LinkedHashMap<>();

    private final List<ByteBuf> borrowed = new ArrayList<>();
    private BitSet dirtySlots = new BitSet();
    private int dirtySlotCount;
    private long copiedBytes;
    private long carriedBytes;
    private long dirtyBlocks;
    private @Nullable WalRecord snapshotRecord;

    public Extent(ExtentFiles files) {
        this.files = files;
        this.snapshots = new Snapshots(files, map);
        this.geometry = files.geometry();
        this.chunkBlocks = files.chunkBlocks();
    }

    /// The volume as it is now, until the view is released. Call it between two batches.
    public MapView freeze() {
        return new MapView(files, map.freeze());
    }

    /// At least the space that has gone to new slots for chunks whose old ones a view may hold.
    public long copiedBytes() {
        return copiedBytes;
    }

    /// All that has been copied into new slots beside the blocks that were written there.
    public long carriedBytes() {
        return carriedBytes;
    }

    /// What a write would have to copy out of the slots that snapshots share.
    ///
    /// @param allShared a snapshot is about to be taken
    public long bytesToCarry(Change.Write write, boolean allShared) {
        long blocks = 0;
        for (long chunk = write.firstBlock() / chunkBlocks; chunk * chunkBlocks < write.endBlock(); chunk++) {
            if (allShared || snapshots.sharesWithNewest(chunk)) {
                blocks += Long.bitCount(map.present(chunk) & ~geometry.mask(chunk, write));
            }
        }
        return blocks * BLOCK_BYTES;
    }

    public int slotToRead(long chunk) {
        return moving.isEmpty() ? map.slot(chunk) : moving.getOrDefault(chunk, map.slot(chunk));
    }

    /// @param written the slots that have the record's data already, if it is a write of whole chunks
    public void plan(WalRecord record, int[] written) {
        switch (record.change()) {
            case Change.EpochStart _ -> {}
            case Change.OfSnapshot _ -> snapshotRecord = record;
            case Change.Zero zero -> zero(zero.firstBlock(), zero.endBlock(), new RoaringBitmap());
            case Change.Write write when written.length > 0 -> adopt(write, written);
            case Change.Write write -> write(write);
        }
    }

    /// Zeroes the blocks from `first` up to `end`, but for those in `spared`.
    public void zero(long first, long end, RoaringBitmap spared) {
        long endChunk = Math.ceilDiv(end, chunkBlocks);
        long chunk = map.nextMapped(first / chunkBlocks, endChunk);
        for (; chunk < endChunk; chunk = map.nextMapped(chunk + 1, endChunk)) {
            zero(chunk, geometry.mask(chunk, first, end) & ~geometry.mask(chunk, spared));
        }
    }

    public void zero(long chunk, long mask) {
        int slot = map.slot(chunk);
        long present = map.present(chunk);
        if ((present & ~mask) != 0 && !map.shared(chunk)) {
            Blocks.forEachRun(
                    present & mask, (index, count) -> steps.add(() -> files.punch(files.address(slot, index), count)));
        }
        map.set(chunk, slot, present & ~mask);
    }

    /// Writes the blocks of `mask`. `sourceIndex` tells where in `data` and `checksums` a block of the chunk is.
    public void write(long chunk, long mask, ByteBuf data, int[] checksums, IntUnaryOperator sourceIndex) {
        int slot = writableSlot(chunk, mask);
        dirtySlotCount += dirtySlots.get(slot) ? 0 : 1;
        dirtySlots.set(slot);
        dirtyBlocks += Long.bitCount(mask);
        Blocks.forEachRun(mask, (index, count) -> {
            int source = sourceIndex.applyAsInt(index);
            int offset = data.readerIndex() + source * BLOCK_BYTES;
            steps.add(() -> files.write(
                    files.address(slot, index), data.nioBuffer(offset, count * BLOCK_BYTES), checksums, source));
        });
    }

    /// Adds a disk write of the caller's own to the batch.
    public void add(StoreWork.Step step) {
        steps.add(step);
    }

    public void releaseAfterBatch(ByteBuf data) {
        borrowed.add(data);
    }

    /// The planned writes. Once they have run, the caller calls [#finishBatch].
    public StoreWork.Step takeBatch() {
        List<StoreWork.Step> batch = steps;
        steps = new ArrayList<>();
        return () -> {
            for (StoreWork.Step step : batch) {
                step.run();
            }
        };
    }

    public void finishBatch() {
        moving.values().forEach(slots::release);
        moving.clear();
        borrowed.forEach(ByteBuf::release);
        borrowed.clear();
        if (snapshotRecord != null) {
            snapshots.apply(snapshotRecord);
            snapshotRecord = null;
        }
    }

    /// How many blocks were written or copied through the page cache since the last call.
    long takeDirtyBlocks() {
        long result = dirtyBlocks;
        dirtyBlocks = 0;
        return result;
    }

    /// The size of the slots that have such blocks.
    public long dirtySpanBytes() {
        return (long) dirtySlotCount * files.chunkBytes();
    }

    BitSet takeDirtySlots() {
        dirtySlotCount = 0;
        BitSet result = dirtySlots;
        dirtySlots = new BitSet();
        return result;
    }

    private void write(Change.Write write) {
        for (long chunk = write.firstBlock() / chunkBlocks; chunk * chunkBlocks < write.endBlock(); chunk++) {
            int shift = (int) (chunk * chunkBlocks - write.firstBlock());
            write(chunk, geometry.mask(chunk, write), write.data(), write.checksums(), index -> index + shift);
        }
    }

    /// A large write is in its slots already: only the map and the checksums change.
    private void adopt(Change.Write write, int[] written) {
        for (int index = 0; index < written.length; index++) {
            long address = files.address(written[index], 0);
            copiedBytes += files.chunkBytes();
            int firstSum = index * chunkBlocks;
            map.set(write.firstBlock() / chunkBlocks + index, written[index], Blocks.mask(0, chunkBlocks));
            steps.add(() -> files.checksums().write(address, write.checksums(), firstSum, chunkBlocks));
        }
    }

    private int writableSlot(long chunk, long mask) {
        int current = map.slot(chunk);
        long present = map.present(chunk);
        if (current != Slots.NONE && !map.shared(chunk)) {
            map.set(chunk, current, present | mask);
            return current;
        }
        int fresh = slots.allocate();
        carriedBytes += (long) Long.bitCount(present & ~mask) * BLOCK_BYTES;
        dirtyBlocks += Long.bitCount(present & ~mask);
        copiedBytes += (long) Long.bitCount(present) * BLOCK_BYTES;
        if (current != Slots.NONE && moving.putIfAbsent(chunk, current) == null) {
            slots.retain(current);
        }
        Blocks.forEachRun(present & ~mask, (index, count) -> {
            steps.add(() -> files.copy(files.address(current, index), files.address(fresh, index), count));
        });
        map.set(chunk, fresh, present | mask);
        slots.release(fresh);
        return fresh;
    }
}
