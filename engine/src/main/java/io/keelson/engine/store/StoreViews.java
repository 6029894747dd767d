package io.keelson.engine.store;

import io.keelson.engine.block.BlockView;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.block.SnapshotRange;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.extent.MapView;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/// The volume and its snapshots, as of the last applied record.
public final class StoreViews {
    private final StoreWork work;
    private final Extent extent;

    StoreViews(StoreWork work, Extent extent) {
        this.work = work;
        this.extent = extent;
    }

    /// Oldest first.
    public List<Snapshot> snapshots() {
        return extent.snapshots.list();
    }

    public Optional<Snapshot> snapshot(long number) {
        return extent.snapshots.view(number).map(view -> view.snapshot);
    }

    /// The highest number ever taken, whether or not that snapshot is left.
    public long lastNumber() {
        return extent.snapshots.lastNumber();
    }

    /// The number of the newest snapshot that is left, or 0.
    public long newestNumber() {
        return extent.snapshots.newestNumber();
    }

    /// All that a snapshot holds.
    public long dataBytes(long number) {
        return extent.snapshots.view(number).orElseThrow().blocks.dataBytes();
    }

    /// The data of the volume itself. It walks the whole map.
    public long dataBytes() {
        return extent.map.dataBytes();
    }

    /// One past the last block of that data.
    public long dataEndBlock() {
        return extent.map.endBlock(extent.chunkBlocks);
    }

    /// What dropping a snapshot would free.
    public long exclusiveBytes(long number) {
        return extent.snapshots.exclusiveBytes(number);
    }

    /// What dropping all snapshots would free.
    public long snapshotBytes() {
        return extent.snapshots.totalBytes();
    }

    /// The data of the volume and its snapshots. It walks the whole map.
    public long storedBytes() {
        return dataBytes() + snapshotBytes();
    }

    /// Reads what a snapshot that the store has holds from `firstBlock` up to `endBlock`. It may be dropped meanwhile.
    /// `done` gets nothing if a block fails its checksum.
    public void readSnapshot(long number, long firstBlock, long endBlock, Consumer<Optional<SnapshotRange>> done) {
        MapView view = extent.snapshots.view(number).orElseThrow().blocks.retain();
        var read = new ArrayList<BlockView.Reading>(1);
        work.compute(
                () -> read.add(view.read(firstBlock, endBlock)),
                _ -> done.accept(Optional.of(read.getFirst())
                        .filter(reading -> reading.damaged().isEmpty())
                        .map(BlockView.Reading::range)),
                () -> {
                    read.forEach(reading -> reading.range().batch().data().release());
                    view.release();
                });
    }
}
