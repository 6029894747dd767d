package io.keelson.engine.repair;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.LostBlocks;
import io.keelson.engine.block.RegionCopy;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.store.Store;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import org.roaringbitmap.RoaringBitmap;

/// Fills the blocks of a base that the primary could not read with good copies from the other replicas.
///
/// It waits for no replica that is away, since the volume may need this rebuild to have a quorum. A block that is not
/// to be had stays marked as lost, and is looked for again when a replica comes into sync.
final class BaseRepair {
    private final Store store;
    private final ByteBufAllocator allocator;
    private final Repairs repairs;
    private final long view;
    private final long baseLsn;
    private final BaseBatch batch;
    /// A copy on the heap, so that a repair which never ends holds no buffer.
    private final ByteBuf data;
    private final Consumer<BaseBatch> done;
    private final List<Runnable> fills = new ArrayList<>();
    private RoaringBitmap changed = new RoaringBitmap();
    private int awaited;

    BaseRepair(
            Store store,
            ByteBufAllocator allocator,
            Repairs repairs,
            long view,
            long baseLsn,
            BaseBatch batch,
            Consumer<BaseBatch> done) {
        this.store = store;
        this.allocator = allocator;
        this.repairs = repairs;
        this.view = view;
        this.baseLsn = baseLsn;
        this.batch = batch;
        this.data = Unpooled.wrappedBuffer(ByteBufUtil.getBytes(batch.data()));
        this.done = done;
    }

    void start() {
        int packed = 0;
        for (BaseBatch.Region region : batch.regions()) {
            repair(region, packed);
            packed += Long.bitCount(region.present());
        }
    }

    private void repair(BaseBatch.Region region, int packed) {
        IntUnaryOperator inBatch = block -> packed + Blocks.countBelow(region.present(), block);
        long marked = Blocks.select(
                region.present(), block -> LostBlocks.isMarked(data, batch.checksums(), inBatch.applyAsInt(block)));
        if (marked != 0) {
            var place = new Repairs.Place(view, region.index());
            awaited++;
            repairs.repair(place, result -> {
                fills.add(() -> fill(place, marked, result.good(), inBatch));
                if (--awaited == 0) {
                    findChanges();
                }
            });
        }
    }

    /// A repair gives the volume's present blocks. One that has changed since the base comes by the WAL lane instead.
    private void findChanges() {
        if (view != Snapshot.LIVE) {
            finish();
            return;
        }
        store.repair().changedSince(baseLsn, found -> {
            changed = found.orElseGet(() -> RoaringBitmap.bitmapOfRange(0, Blocks.END));
            finish();
        });
    }

    private void fill(Repairs.Place place, long marked, RegionCopy good, IntUnaryOperator inBatch) {
        long filled = marked & good.present() & ~store.geometry().mask(place.region(), changed);
        Blocks.forEach(filled, block -> {
            data.setBytes(inBatch.applyAsInt(block) * BLOCK_BYTES, good.block(block));
            batch.checksums()[inBatch.applyAsInt(block)] = good.checksums()[block];
        });
        if (filled != marked) {
            // The learner's later views start from this one, and so inherit the mark.
            store.repair().views().forEach(each -> repairs.postpone(new Repairs.Place(each, place.region())));
        }
    }

    private void finish() {
        fills.forEach(Runnable::run);
        ByteBuf direct = allocator.directBuffer(data.readableBytes()).writeBytes(data);
        done.accept(new BaseBatch(batch.endBlock(), batch.holes(), batch.regions(), batch.checksums(), direct));
        direct.release();
    }
}
