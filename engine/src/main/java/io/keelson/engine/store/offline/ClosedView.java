package io.keelson.engine.store.offline;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.BlockView;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.store.extent.ChunkMap;
import io.keelson.engine.store.extent.ExtentFiles;
import io.keelson.engine.store.extent.MapView;
import io.keelson.engine.store.wal.LogEntry;
import io.netty.buffer.ByteBufAllocator;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.roaringbitmap.RoaringBitmap;

/// The blocks of a [ClosedStore] at one record: a map of the checkpoint, under the records that came after it. What
/// those records have changed in the data file since, they also cover here.
public final class ClosedView implements BlockView {
    private final ExtentFiles files;
    private final Geometry geometry;
    /// Without the blocks that the records cover.
    private final MapView stored;

    private final NavigableMap<Long, Place> written = new TreeMap<>();

    /// A record whose data is no longer in memory.
    ///
    /// @param endOffset where the record ends in its segment, and with it the data of a small write
    public record Logged(LogEntry entry, DiskFile segment, long endOffset) {}

    private record Place(DiskFile file, long offset, int checksum) {}

    ClosedView(ExtentFiles files, ChunkMap base, List<Logged> records) {
        this.files = files;
        this.geometry = files.geometry();
        ChunkMap map = base.freeze();
        for (Logged logged : records) {
            Change change = logged.entry.change();
            clear(map, change.firstBlock(), change.endBlock());
            if (change instanceof Change.Write write) {
                note(logged, write);
            }
        }
        this.stored = new MapView(files, map);
    }

    private void note(Logged logged, Change.Write write) {
        int chunkBlocks = files.chunkBlocks();
        for (int index = 0; index < write.blockCount(); index++) {
            int checksum = write.checksums()[index];
            long block = write.firstBlock() + index;
            if (logged.entry.inSlots()) {
                long address = files.address(logged.entry.slots[index / chunkBlocks], index % chunkBlocks);
                written.put(block, new Place(files.data(), address * BLOCK_BYTES, checksum));
            } else {
                long offset = logged.endOffset - write.weight() + (long) index * BLOCK_BYTES;
                written.put(block, new Place(logged.segment, offset, checksum));
            }
        }
    }

    private void clear(ChunkMap map, long first, long end) {
        written.subMap(first, end).clear();
        long endChunk = geometry.endRegion(end);
        long chunk = map.nextMapped(geometry.regionOf(first), endChunk);
        for (; chunk < endChunk; chunk = map.nextMapped(chunk + 1, endChunk)) {
            map.set(chunk, map.slot(chunk), map.present(chunk) & ~geometry.mask(chunk, first, end));
        }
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
        return stored.dataBytes() + (long) written.size() * BLOCK_BYTES;
    }

    @Override
    public long endBlock() {
        return Math.max(stored.endBlock(), written.isEmpty() ? 0 : written.lastKey() + 1);
    }

    @Override
    public RoaringBitmap differenceFrom(BlockView other) {
        RoaringBitmap different = stored.differenceFrom(other instanceof ClosedView closed ? closed.stored : other);
        written.keySet().forEach(block -> different.add(block.intValue()));
        if (other instanceof ClosedView closed) {
            closed.written.keySet().forEach(block -> different.add(block.intValue()));
        }
        return different;
    }

    @Override
    public long present(long chunk) {
        long present = stored.present(chunk);
        for (long block : writtenIn(chunk).keySet()) {
            present |= geometry.mask(chunk, block, block + 1);
        }
        return present;
    }

    @Override
    public long nextPresent(long chunk, long end) {
        long nextWritten = Objects.requireNonNullElse(written.ceilingKey(geometry.firstBlock(chunk)), Blocks.END);
        return stored.nextPresent(chunk, Math.min(end, geometry.regionOf(nextWritten)));
    }

    @Override
    public void append(long chunk, long mask, BaseBatch batch) throws IOException {
        long left = mask;
        for (Map.Entry<Long, Place> entry : writtenIn(chunk).entrySet()) {
            long bit = geometry.mask(chunk, entry.getKey(), entry.getKey() + 1);
            if ((left & bit) != 0) {
                stored.append(chunk, left & (bit - 1), batch);
                append(entry.getValue(), batch);
                left &= ~(bit | (bit - 1));
            }
        }
        stored.append(chunk, left, batch);
    }

    private static void append(Place place, BaseBatch batch) throws IOException {
        int offset = batch.data().writerIndex();
        place.file.read(place.offset, batch.data().nioBuffer(offset, BLOCK_BYTES));
        batch.checksums()[offset / BLOCK_BYTES] = place.checksum;
        batch.data().writerIndex(offset + BLOCK_BYTES);
    }

    private Map<Long, Place> writtenIn(long chunk) {
        return written.subMap(geometry.firstBlock(chunk), geometry.firstBlock(chunk + 1));
    }
}
