package io.keelson.engine.block;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.netty.buffer.ByteBufAllocator;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/// The volume, frozen at one record. It says nothing of where its blocks are stored. Any thread may use it for as long
/// as its owner keeps it, and methods that throw `IOException` block.
///
/// Most readers need only [#read] and [#differenceFrom]. The methods by region are for those that make their own
/// batches.
public interface BlockView {
    /// @param damaged the blocks that fail their checksum, which are zeros in `range`
    record Reading(SnapshotRange range, RoaringBitmap damaged) {}

    Geometry geometry();

    ByteBufAllocator allocator();

    long dataBytes();

    /// One past the last block that holds data.
    long endBlock();

    /// At least the blocks that differ in `other`, holes included. It is all of them for a view of another store.
    RoaringBitmap differenceFrom(BlockView other);

    /// The blocks of a region that hold data.
    long present(long region);

    /// The first region with data from `region` up to `end`, or else `end`.
    long nextPresent(long region, long end);

    /// Appends present blocks of a region to a batch's data, with their stored checksums. It verifies nothing.
    void append(long region, long mask, BaseBatch batch) throws IOException;

    /// Reads the blocks that a batch names, as [#append] does.
    default void fill(BaseBatch batch) throws IOException {
        for (BaseBatch.Region region : batch.regions()) {
            append(region.index(), region.present(), batch);
        }
    }

    /// Reads and verifies the data from `firstBlock` up to `endBlock`. The caller releases it.
    default Reading read(long firstBlock, long endBlock) throws IOException {
        Geometry geometry = geometry();
        var regions = new ArrayList<BaseBatch.Region>();
        for (long region = geometry.regionOf(firstBlock); region < geometry.endRegion(endBlock); region++) {
            long covered = geometry.mask(region, firstBlock, endBlock);
            long present = present(region) & covered;
            if (present != 0) {
                regions.add(new BaseBatch.Region(region, covered, present));
            }
        }
        BaseBatch batch = BaseBatch.allocate(endBlock, List.of(), regions, allocator());
        try {
            fill(batch);
        } catch (IOException failure) {
            batch.data().release();
            throw failure;
        }
        long next = geometry.firstBlock(nextPresent(geometry.regionOf(endBlock), geometry.regionOf(Blocks.END)));
        return new Reading(new SnapshotRange(batch, Math.max(endBlock, next), dataBytes()), zeroDamaged(batch));
    }

    private RoaringBitmap zeroDamaged(BaseBatch batch) {
        var damaged = new RoaringBitmap();
        int[] actual = Blocks.checksums(batch.data());
        int packed = 0;
        for (BaseBatch.Region region : batch.regions()) {
            for (long left = region.present(); left != 0; left &= left - 1, packed++) {
                if (actual[packed] != batch.checksums()[packed]) {
                    damaged.add((int) (geometry().firstBlock(region.index()) + Long.numberOfTrailingZeros(left)));
                    batch.data().setZero(packed * BLOCK_BYTES, BLOCK_BYTES);
                    batch.checksums()[packed] = LostBlocks.ZEROS;
                }
            }
        }
        return damaged;
    }
}
