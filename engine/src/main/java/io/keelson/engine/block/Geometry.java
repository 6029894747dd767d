package io.keelson.engine.block;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.LongStream;
import org.roaringbitmap.RoaringBitmap;

/// How a cluster groups blocks into chunks, and the rules that follow from that: where a write is cut into records, and
/// how batches and inquiries name blocks. Code outside the store asks this, and does no arithmetic on chunks.
///
/// @param chunkBlocks a power of two up to 64, so that a `long` can pick blocks out of a chunk
public record Geometry(int chunkBlocks) {
    public Geometry {
        Encoding.require(Integer.bitCount(chunkBlocks) == 1 && chunkBlocks <= Long.SIZE, "bad chunk size");
    }

    /// The size of the first record of a write from `first` up to `end`. Whole chunks go in records of their own, which
    /// stores write only once. Any other record is under two chunks, so that it fits the smallest WAL segment.
    public int nextWriteBlocks(long first, long end) {
        long firstWhole = roundUp(first);
        long endWhole = firstBlock(chunkOf(end));
        if (firstWhole >= endWhole) {
            return (int) (end - first);
        }
        return (int) (first < firstWhole ? firstWhole - first : Math.min(endWhole - first, Change.Write.MAX_BLOCKS));
    }

    /// The data of a range as records, lowest block first. Their data is lent, as the range's is.
    public List<Change.Write> writes(SnapshotRange range) {
        BaseBatch batch = range.batch();
        var writes = new ArrayList<Change.Write>();
        List<BaseBatch.Chunk> chunks = batch.chunks();
        int packed = 0;
        for (int index = 0; index < chunks.size(); ) {
            BaseBatch.Chunk chunk = chunks.get(index);
            int joined = 1;
            if (chunk.present() == wholeChunk()) {
                while (index + joined < chunks.size()
                        && (joined + 1) * chunkBlocks <= Change.Write.MAX_BLOCKS
                        && chunks.get(index + joined).present() == wholeChunk()
                        && chunks.get(index + joined).index() == chunk.index() + joined) {
                    joined++;
                }
                writes.add(batch.write(firstBlock(chunk.index()), packed, joined * chunkBlocks));
            } else {
                addRuns(writes, batch, chunk, packed);
            }
            packed += joined * Long.bitCount(chunk.present());
            index += joined;
        }
        return writes;
    }

    /// The blocks that a range has data for, counted from `firstBlock`.
    public BitSet presentBlocks(SnapshotRange range, long firstBlock) {
        var present = new BitSet();
        for (BaseBatch.Chunk chunk : range.batch().chunks()) {
            int start = (int) (firstBlock(chunk.index()) - firstBlock);
            Blocks.forEach(chunk.present(), index -> present.set(start + index));
        }
        return present;
    }

    /// The reverse of [#presentBlocks], for a range that starts and ends where chunks do.
    public SnapshotRange range(long firstBlock, long endBlock, BitSet present, int[] checksums, ByteBuf data) {
        var chunks = new ArrayList<BaseBatch.Chunk>();
        for (int start = 0; start < endBlock - firstBlock; start += chunkBlocks) {
            long[] mask = present.get(start, start + chunkBlocks).toLongArray();
            if (mask.length > 0) {
                chunks.add(new BaseBatch.Chunk(chunkOf(firstBlock + start), wholeChunk(), mask[0]));
            }
        }
        return new SnapshotRange(new BaseBatch(endBlock, List.of(), chunks, checksums, data), endBlock, 0);
    }

    public long chunkOf(long block) {
        return block / chunkBlocks;
    }

    public long firstBlock(long chunk) {
        return chunk * chunkBlocks;
    }

    /// The chunks that have a block from `first` up to `end`.
    public long[] chunksOf(long first, long end) {
        return LongStream.range(chunkOf(first), endChunk(end)).toArray();
    }

    /// One past the last chunk that has a block below `endBlock`.
    public long endChunk(long endBlock) {
        return Math.ceilDiv(endBlock, chunkBlocks);
    }

    /// The least number of blocks, from `blocks` on, that makes whole chunks.
    public long roundUp(long blocks) {
        return firstBlock(endChunk(blocks));
    }

    public long wholeChunk() {
        return Blocks.mask(0, chunkBlocks);
    }

    /// The blocks of a chunk that lie from `first` up to `end`.
    public long mask(long chunk, long first, long end) {
        return Blocks.maskWithin(firstBlock(chunk), chunkBlocks, first, end);
    }

    /// The blocks of a chunk that are in `blocks`.
    public long mask(long chunk, RoaringBitmap blocks) {
        return Blocks.maskWithin(firstBlock(chunk), chunkBlocks, blocks);
    }

    /// Adds the blocks that `mask` picks out of a chunk.
    public void addTo(RoaringBitmap blocks, long chunk, long mask) {
        long start = firstBlock(chunk);
        Blocks.forEachRun(mask, (index, count) -> blocks.add(start + index, start + index + count));
    }

    /// Whether it is faster to read or write a whole chunk than each run of these blocks.
    public boolean isDense(long mask) {
        return 2 * Long.bitCount(mask) >= chunkBlocks;
    }

    /// A copy of a chunk in which no block is present. With data, it has room for all of them.
    public ChunkCopy emptyCopy(long chunk, boolean withData) {
        return new ChunkCopy(chunk, 0, 0, new int[chunkBlocks], new byte[withData ? chunkBlocks * BLOCK_BYTES : 0]);
    }

    /// This and the next two throw as [Encoding] does.
    public long readChunkIndex(ByteBuf in) {
        long chunk = in.readLong();
        Encoding.require(chunk >= 0 && chunk < chunkOf(Blocks.END), "a chunk lies outside any volume");
        return chunk;
    }

    public BaseBatch.Chunk readBatchChunk(ByteBuf in) {
        var chunk = new BaseBatch.Chunk(readChunkIndex(in), in.readLong(), in.readLong());
        requireNested(chunk.present(), chunk.covered());
        return chunk;
    }

    public ChunkCopy readCopy(ByteBuf in) {
        var copy = new ChunkCopy(
                readChunkIndex(in),
                in.readLong(),
                in.readLong(),
                Encoding.readInts(in, chunkBlocks),
                ByteBufUtil.getBytes(in.readSlice(Encoding.readCount(in))));
        requireNested(copy.damaged(), copy.present());
        Encoding.require(
                copy.data().length == 0 || copy.data().length == chunkBlocks * BLOCK_BYTES, "not a whole chunk");
        return copy;
    }

    private void requireNested(long inner, long outer) {
        Encoding.require((inner & ~outer) == 0 && (outer & ~wholeChunk()) == 0, "blocks lie outside their chunk");
    }

    private void addRuns(List<Change.Write> writes, BaseBatch batch, BaseBatch.Chunk chunk, int packed) {
        Blocks.forEachRun(
                chunk.present(),
                (index, count) -> writes.add(batch.write(
                        firstBlock(chunk.index()) + index, packed + Blocks.countBelow(chunk.present(), index), count)));
    }
}
