package io.keelson.engine.block;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.LongStream;
import org.roaringbitmap.RoaringBitmap;

/// The protocol groups blocks into aligned regions: writes are cut into records at their bounds, and a rebuild's
/// batches and the steps of a repair name blocks by region and mask. How a store lays out its data is its own affair.
///
/// @param regionBlocks a power of two up to 64, so that a `long` can pick blocks out of a region
public record Geometry(int regionBlocks) {
    public Geometry {
        Encoding.require(Integer.bitCount(regionBlocks) == 1 && regionBlocks <= Long.SIZE, "bad region size");
    }

    /// The size of the first record of a write from `first` up to `end`. Whole regions go in records of their own,
    /// which stores write only once. Any other record is under two regions, and so fits any WAL segment.
    public int nextWriteBlocks(long first, long end) {
        long firstWhole = roundUp(first);
        long endWhole = firstBlock(regionOf(end));
        if (firstWhole >= endWhole) {
            return (int) (end - first);
        }
        return (int) (first < firstWhole ? firstWhole - first : Math.min(endWhole - first, Change.Write.MAX_BLOCKS));
    }

    /// The data of a range as records, lowest block first. Their data is lent, as the range's is.
    public List<Change.Write> writes(SnapshotRange range) {
        BaseBatch batch = range.batch();
        var writes = new ArrayList<Change.Write>();
        List<BaseBatch.Region> regions = batch.regions();
        int packed = 0;
        for (int index = 0; index < regions.size(); ) {
            BaseBatch.Region region = regions.get(index);
            int joined = 1;
            if (region.present() == wholeRegion()) {
                while (index + joined < regions.size()
                        && (joined + 1) * regionBlocks <= Change.Write.MAX_BLOCKS
                        && regions.get(index + joined).present() == wholeRegion()
                        && regions.get(index + joined).index() == region.index() + joined) {
                    joined++;
                }
                writes.add(batch.write(firstBlock(region.index()), packed, joined * regionBlocks));
            } else {
                addRuns(writes, batch, region, packed);
            }
            packed += joined * Long.bitCount(region.present());
            index += joined;
        }
        return writes;
    }

    /// The blocks that a range has data for, counted from `firstBlock`.
    public BitSet presentBlocks(SnapshotRange range, long firstBlock) {
        var present = new BitSet();
        for (BaseBatch.Region region : range.batch().regions()) {
            int start = (int) (firstBlock(region.index()) - firstBlock);
            Blocks.forEach(region.present(), index -> present.set(start + index));
        }
        return present;
    }

    /// The reverse of [#presentBlocks], for a range that starts and ends where regions do.
    public SnapshotRange range(long firstBlock, long endBlock, BitSet present, int[] checksums, ByteBuf data) {
        var regions = new ArrayList<BaseBatch.Region>();
        for (int start = 0; start < endBlock - firstBlock; start += regionBlocks) {
            long[] mask = present.get(start, start + regionBlocks).toLongArray();
            if (mask.length > 0) {
                regions.add(new BaseBatch.Region(regionOf(firstBlock + start), wholeRegion(), mask[0]));
            }
        }
        return new SnapshotRange(new BaseBatch(endBlock, List.of(), regions, checksums, data), endBlock, 0);
    }

    public long regionOf(long block) {
        return block / regionBlocks;
    }

    public long firstBlock(long region) {
        return region * regionBlocks;
    }

    /// The regions that have a block from `first` up to `end`.
    public long[] regionsOf(long first, long end) {
        return LongStream.range(regionOf(first), endRegion(end)).toArray();
    }

    /// One past the last region that has a block below `endBlock`.
    public long endRegion(long endBlock) {
        return Math.ceilDiv(endBlock, regionBlocks);
    }

    /// The least number of blocks, from `blocks` on, that makes whole regions.
    public long roundUp(long blocks) {
        return firstBlock(endRegion(blocks));
    }

    public long wholeRegion() {
        return Blocks.mask(0, regionBlocks);
    }

    /// The blocks of a region that lie from `first` up to `end`.
    public long mask(long region, long first, long end) {
        long start = firstBlock(region);
        return Blocks.mask(Math.clamp(first - start, 0, regionBlocks), Math.clamp(end - start, 0, regionBlocks));
    }

    /// The blocks of a region that a change covers.
    public long mask(long region, Change change) {
        return mask(region, change.firstBlock(), change.endBlock());
    }

    /// The blocks of a region that are in `blocks`.
    public long mask(long region, RoaringBitmap blocks) {
        long start = firstBlock(region);
        long end = start + regionBlocks;
        if (blocks.contains(start, end)) {
            return wholeRegion();
        }
        long mask = 0;
        for (long block = Blocks.next(blocks, start); block < end; block = Blocks.next(blocks, block + 1)) {
            mask |= 1L << (block - start);
        }
        return mask;
    }

    /// Adds the blocks that `mask` picks out of a region.
    public void addTo(RoaringBitmap blocks, long region, long mask) {
        long start = firstBlock(region);
        Blocks.forEachRun(mask, (index, count) -> blocks.add(start + index, start + index + count));
    }

    /// Whether it is faster to read or write a whole region than each run of these blocks.
    public boolean isDense(long mask) {
        return 2 * Long.bitCount(mask) >= regionBlocks;
    }

    /// A copy of a region in which no block is present. With data, it has room for all of them.
    public RegionCopy emptyCopy(long region, boolean withData) {
        return new RegionCopy(region, 0, 0, new int[regionBlocks], new byte[withData ? regionBlocks * BLOCK_BYTES : 0]);
    }

    /// This and the next two throw as [Encoding] does.
    public long readRegionIndex(ByteBuf in) {
        long region = in.readLong();
        Encoding.require(region >= 0 && region < regionOf(Blocks.END), "a region lies outside any volume");
        return region;
    }

    public BaseBatch.Region readBatchRegion(ByteBuf in) {
        var region = new BaseBatch.Region(readRegionIndex(in), in.readLong(), in.readLong());
        requireNested(region.present(), region.covered());
        return region;
    }

    public RegionCopy readCopy(ByteBuf in) {
        var copy = new RegionCopy(
                readRegionIndex(in),
                in.readLong(),
                in.readLong(),
                Encoding.readInts(in, regionBlocks),
                ByteBufUtil.getBytes(in.readSlice(Encoding.readCount(in))));
        requireNested(copy.damaged(), copy.present());
        Encoding.require(
                copy.data().length == 0 || copy.data().length == regionBlocks * BLOCK_BYTES, "not a whole region");
        return copy;
    }

    private void requireNested(long inner, long outer) {
        Encoding.require((inner & ~outer) == 0 && (outer & ~wholeRegion()) == 0, "blocks lie outside their region");
    }

    private void addRuns(List<Change.Write> writes, BaseBatch batch, BaseBatch.Region region, int packed) {
        long start = firstBlock(region.index());
        Blocks.forEachRun(region.present(), (index, count) -> {
            writes.add(batch.write(start + index, packed + Blocks.countBelow(region.present(), index), count));
        });
    }
}
