package io.keelson.engine.store.extent;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.host.DiskFile;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The data file and the file of its checksums. Both are indexed by address: a slot's first block, plus an index.
public record ExtentFiles(
        DiskFile data, DataSize dataSize, ChecksumFile checksums, int chunkBlocks, ByteBufAllocator allocator) {

    private static final Logger LOG = LoggerFactory.getLogger(ExtentFiles.class);

    /// In one call, during which the kernel lets no read of the file go to the disk, and no write.
    private static final int MAX_PUNCHED_SLOTS = 32;

    public ExtentFiles(DiskFile data, ChecksumFile checksums, int chunkBlocks, ByteBufAllocator allocator) {
        this(data, new DataSize(data, chunkBlocks * BLOCK_BYTES), checksums, chunkBlocks, allocator);
    }

    public long address(int slot, int index) {
        return (long) slot * chunkBlocks + index;
    }

    public Geometry geometry() {
        return new Geometry(chunkBlocks);
    }

    public int chunkBytes() {
        return chunkBlocks * BLOCK_BYTES;
    }

    /// Whether `target` could be filled from the page cache, with blocks that match their checksums.
    public boolean readCached(long address, ByteBuffer target) {
        return data.readCached(address * BLOCK_BYTES, target.duplicate())
                && checksums.matchesCached(address, Blocks.checksums(target));
    }

    /// Fills `target`, and returns the stored checksums for the caller to verify.
    public int[] read(long address, ByteBuffer target) throws IOException {
        try {
            data.read(address * BLOCK_BYTES, target.duplicate());
        } catch (IOException _) {
            new UncachedBlocks(this).readAroundBadSectors(address, target);
        }
        return checksums.read(address, target.remaining() / BLOCK_BYTES);
    }

    public void write(long address, ByteBuffer blocks, int[] sums, int firstSum) throws IOException {
        int count = blocks.remaining() / BLOCK_BYTES;
        dataSize.require((address + count) * BLOCK_BYTES);
        data.write(address * BLOCK_BYTES, blocks);
        checksums.write(address, sums, firstSum, count);
    }

    /// Durably fills whole slots from `chunks`, past the page cache, with one write for each run of adjacent slots.
    public void writeSlots(int[] slots, ByteBuffer chunks) throws IOException {
        for (int first = 0, end = 1; end <= slots.length; end++) {
            if (end == slots.length || slots[end] != slots[end - 1] + 1) {
                ByteBuffer run = chunks.slice(chunks.position() + first * chunkBytes(), (end - first) * chunkBytes());
                writeDurably(address(slots[first], 0), run);
                first = end;
            }
        }
    }

    /// Writes data alone, past the page cache.
    public void writeDurably(long address, ByteBuffer blocks) throws IOException {
        dataSize.require(address * BLOCK_BYTES + blocks.remaining());
        data.writeDurably(address * BLOCK_BYTES, blocks);
    }

    public void readSlots(int[] slots, ByteBuffer chunks) throws IOException {
        for (int index = 0; index < slots.length; index++) {
            data.read((long) slots[index] * chunkBytes(), chunks.slice(index * chunkBytes(), chunkBytes()));
        }
    }

    /// A block that fails its checksum keeps that checksum, so it can never be served from the copy either.
    void copy(long from, long to, int count) throws IOException {
        ByteBuf buffer = allocator.directBuffer(count * BLOCK_BYTES);
        try {
            ByteBuffer blocks = buffer.nioBuffer(0, count * BLOCK_BYTES);
            int[] stored = read(from, blocks);
            if (!Arrays.equals(stored, Blocks.checksums(blocks.duplicate()))) {
                LOG.warn(
                        "A block near address {} fails its checksum, and is repaired when it is next read or scrubbed",
                        from);
            }
            write(to, blocks, stored, 0);
        } finally {
            buffer.release();
        }
    }

    public void punch(long address, long count) throws IOException {
        data.punch(address * BLOCK_BYTES, count * BLOCK_BYTES);
    }

    public void punchSlots(BitSet slots) throws IOException {
        int first = slots.nextSetBit(0);
        while (first >= 0) {
            int end = Math.min(slots.nextClearBit(first), first + MAX_PUNCHED_SLOTS);
            punch(address(first, 0), address(end - first, 0));
            first = slots.nextSetBit(end);
        }
    }
}
