package io.keelson.engine.block;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.ChunkMap;
import io.keelson.engine.store.extent.ExtentFiles;
import io.keelson.engine.store.extent.Snapshots;
import io.keelson.engine.store.extent.ViewReader;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/// The data that a snapshot has in a range of blocks. Whatever `batch` does not bring is a hole.
///
/// @param nextBlock the snapshot has no data from the range's end up to here; [Blocks#END] if it has no more
/// @param totalBytes all the data of the snapshot
public record SnapshotRange(BaseBatch batch, long nextBlock, long totalBytes) {
    public static final int MAX_BLOCKS = 512;

    /// `done` gets nothing if a block fails its checksum. The snapshot may be dropped meanwhile.
    public static void read(
            StoreWork work,
            ExtentFiles files,
            Snapshots.View view,
            long firstBlock,
            long endBlock,
            Consumer<Optional<SnapshotRange>> done) {
        ChunkMap map = view.map.retain();
        var reader = new ViewReader(files, map);
        reader.include(firstBlock, endBlock, Optional.empty());
        BaseBatch planned = reader.plan(Integer.MAX_VALUE);
        int chunkBlocks = files.chunkBlocks();
        var range = new SnapshotRange(
                new BaseBatch(endBlock, List.of(), planned.chunks(), planned.checksums(), planned.data()),
                Math.max(endBlock, map.nextMapped(endBlock / chunkBlocks, Blocks.END / chunkBlocks) * chunkBlocks),
                view.dataBytes());
        work.compute(() -> reader.fill(planned) ? Optional.of(range) : Optional.<SnapshotRange>empty(), done, () -> {
            planned.data().release();
            map.release();
        });
    }

    /// The data as records, lowest block first. Neighbouring whole chunks make one, which a store writes only once.
    /// Their data is lent, as the batch's is.
    public List<Change.Write> writes(int chunkBlocks) {
        var writes = new ArrayList<Change.Write>();
        long whole = Blocks.mask(0, chunkBlocks);
        List<BaseBatch.Chunk> chunks = batch.chunks();
        int packed = 0;
        for (int index = 0; index < chunks.size(); ) {
            BaseBatch.Chunk chunk = chunks.get(index);
            int joined = 1;
            if (chunk.present() == whole) {
                while (index + joined < chunks.size()
                        && (joined + 1) * chunkBlocks <= Change.Write.MAX_BLOCKS
                        && chunks.get(index + joined).present() == whole
                        && chunks.get(index + joined).index() == chunk.index() + joined) {
                    joined++;
                }
                writes.add(write(chunk.index() * chunkBlocks, packed, joined * chunkBlocks));
            } else {
                addRuns(writes, chunk, chunkBlocks, packed);
            }
            packed += joined * Long.bitCount(chunk.present());
            index += joined;
        }
        return writes;
    }

    private void addRuns(List<Change.Write> writes, BaseBatch.Chunk chunk, int chunkBlocks, int packed) {
        Blocks.forEachRun(
                chunk.present(),
                (index, count) -> writes.add(write(
                        chunk.index() * chunkBlocks + index,
                        packed + Blocks.countBelow(chunk.present(), index),
                        count)));
    }

    private Change.Write write(long firstBlock, int packed, int count) {
        ByteBuf data = batch.data();
        return new Change.Write(
                firstBlock,
                Arrays.copyOfRange(batch.checksums(), packed, packed + count),
                data.slice(data.readerIndex() + packed * BLOCK_BYTES, count * BLOCK_BYTES));
    }
}
