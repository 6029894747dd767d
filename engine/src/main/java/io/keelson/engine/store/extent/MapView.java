package io.keelson.engine.store.extent;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.BlockView;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Geometry;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.io.IOException;
import org.roaringbitmap.RoaringBitmap;

/// A frozen [ChunkMap] as a view. It is retained and released on the loop.
public final class MapView implements BlockView {
    private final ExtentFiles files;
    private final Geometry geometry;
    private final ChunkMap map;
    private volatile long dataBytes = -1;

    public MapView(ExtentFiles files, ChunkMap frozen) {
        this.files = files;
        this.geometry = files.geometry();
        this.map = frozen;
    }

    /// Keeps it until one more [#release].
    public MapView retain() {
        map.retain();
        return this;
    }

    public void release() {
        map.release();
    }

    /// Lets a view with one holder go of what lies before `block`.
    public void releaseBelow(long block) {
        map.releaseBelow(geometry.regionOf(block));
    }

    @Override
    public Geometry geometry() {
        return geometry;
    }

    @Override
    public ByteBufAllocator allocator() {
        return files.allocator();
    }

    @Override
    public long dataBytes() {
        if (dataBytes < 0) {
            dataBytes = map.dataBytes();
        }
        return dataBytes;
    }

    @Override
    public long endBlock() {
        return map.endBlock(files.chunkBlocks());
    }

    /// A chunk that has moved to another slot counts as different all over.
    @Override
    public RoaringBitmap differenceFrom(BlockView other) {
        if (!(other instanceof MapView sibling && sibling.files.equals(files))) {
            return RoaringBitmap.bitmapOfRange(0, Math.max(endBlock(), other.endBlock()));
        }
        var different = new RoaringBitmap();
        map.forEachDifference(sibling.map, chunk -> {
            boolean sameSlot = map.slot(chunk) == sibling.map.slot(chunk);
            geometry.addTo(
                    different, chunk, sameSlot ? present(chunk) ^ sibling.present(chunk) : geometry.wholeRegion());
        });
        return different;
    }

    @Override
    public long present(long chunk) {
        return map.present(chunk);
    }

    @Override
    public long nextPresent(long chunk, long end) {
        return map.nextMapped(chunk, end);
    }

    @Override
    public void append(long chunk, long mask, BaseBatch batch) throws IOException {
        long address = files.address(map.slot(chunk), 0);
        long runStarts = mask & ~(mask << 1);
        if (Long.bitCount(runStarts) > 1 && geometry.isDense(mask)) {
            pickRuns(address, mask, batch);
        } else {
            Blocks.forEachRun(mask, (index, count) -> readRun(address + index, count, batch));
        }
    }

    private void readRun(long address, int count, BaseBatch batch) throws IOException {
        int offset = batch.data().writerIndex();
        int length = count * BLOCK_BYTES;
        int[] stored = files.read(address, batch.data().nioBuffer(offset, length));
        System.arraycopy(stored, 0, batch.checksums(), offset / BLOCK_BYTES, count);
        batch.data().writerIndex(offset + length);
    }

    private void pickRuns(long address, long mask, BaseBatch batch) throws IOException {
        ByteBuf whole = files.allocator().directBuffer(files.chunkBytes());
        try {
            int[] stored = files.read(address, whole.nioBuffer(0, files.chunkBytes()));
            Blocks.forEachRun(mask, (index, count) -> {
                System.arraycopy(stored, index, batch.checksums(), batch.data().writerIndex() / BLOCK_BYTES, count);
                batch.data().writeBytes(whole, index * BLOCK_BYTES, count * BLOCK_BYTES);
            });
        } finally {
            whole.release();
        }
    }
}
