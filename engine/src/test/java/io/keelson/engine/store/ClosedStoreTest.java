package io.keelson.engine.store;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static io.keelson.engine.store.StoreRig.BLOCKS;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.block.BlockView;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.store.offline.ClosedStore;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.RoaringBitmap;

class ClosedStoreTest {
    private static final int CHUNK_BLOCKS = 4;

    @Test
    void afterAPowerCutEveryViewIsWhatTheLogSays() {
        int tails = 0;
        int snapshots = 0;
        for (int seed = 0; seed < 200; seed++) {
            var rig = StoreRig.opened(seed);
            work(rig, new SplittableRandom(seed));
            rig.cutPower();
            rig.boot();

            ClosedStore closed = rig.blocking(() -> rig.stores.openClosed("volume", "replica"));
            assertHolds(rig, closed.volume(false), closed.committed().lsn());
            assertHolds(rig, closed.volume(true), closed.head().lsn());
            List<Snapshot> listed = closed.snapshots();
            listed.forEach(snapshot -> assertHolds(
                    rig, closed.snapshot(snapshot), snapshot.position().lsn()));
            listed.forEach(snapshot -> assertDifference(rig, closed.volume(true), closed.snapshot(snapshot)));
            closed.close();

            rig.open();
            assertThat(closed.head())
                    .as("seed %d", seed)
                    .isEqualTo(rig.store.log().head());
            assertThat(closed.committed().lsn()).isEqualTo(rig.store.log().settledLsn());
            assertThat(listed).isEqualTo(rig.store.views().snapshots());
            tails += closed.uncommittedBytes() > 0 ? 1 : 0;
            snapshots += listed.size();
        }
        assertThat(tails).isGreaterThan(20);
        assertThat(snapshots).isGreaterThan(100);
    }

    private static void work(StoreRig rig, SplittableRandom random) {
        long taken = 0;
        for (int step = random.nextInt(60); step > 0; step--) {
            int first = random.nextInt(BLOCKS - 2 * CHUNK_BLOCKS);
            switch (random.nextInt(12)) {
                case 0 -> rig.checkpoint();
                case 1 -> rig.append(new Change.Take(++taken, 0, BLOCKS * BLOCK_BYTES), 0);
                case 2 -> rig.append(new Change.Drop(random.nextLong(2 * taken + 1)), 0);
                case 3 -> rig.zero(first, 1 + random.nextInt(2 * CHUNK_BLOCKS));
                case 4, 5 -> rig.write(first / CHUNK_BLOCKS * CHUNK_BLOCKS, CHUNK_BLOCKS * random.nextInt(1, 3));
                case 6 -> cutTail(rig);
                case 7, 8 -> {
                    rig.await(rig.store.log()::whenDrained);
                    rig.store.log().commit(rig.store.log().head());
                }
                default -> rig.write(first, random.nextInt(1, CHUNK_BLOCKS));
            }
        }
        if (random.nextBoolean()) {
            rig.await(rig.store.log()::whenDrained);
        }
    }

    private static void cutTail(StoreRig rig) {
        long committed = rig.store.log().committedLsn();
        rig.await(done -> rig.store.log().cutAfter(committed, done));
        rig.log.subList((int) committed, rig.log.size()).clear();
        rig.epoch++;
    }

    private static void assertHolds(StoreRig rig, BlockView view, long lsn) {
        ByteBuf image = rig.blocking(() -> imageOf(view));

        assertThat(StoreRig.values(image, 0, BLOCKS))
                .as("content at LSN %d", lsn)
                .isEqualTo(rig.expected(lsn));
    }

    private static void assertDifference(StoreRig rig, BlockView one, BlockView other) {
        ByteBuf first = rig.blocking(() -> imageOf(one));
        ByteBuf second = rig.blocking(() -> imageOf(other));
        int[] different = IntStream.range(0, BLOCKS)
                .filter(block ->
                        !ByteBufUtil.equals(first, block * BLOCK_BYTES, second, block * BLOCK_BYTES, BLOCK_BYTES))
                .toArray();
        assertThat(one.differenceFrom(other).contains(RoaringBitmap.bitmapOf(different)))
                .isTrue();
        assertThat(other.differenceFrom(one)).isEqualTo(one.differenceFrom(other));
    }

    /// Passes over what the view calls holes, as an export does.
    private static ByteBuf imageOf(BlockView view) throws IOException {
        ByteBuf image = Unpooled.wrappedBuffer(new byte[BLOCKS * BLOCK_BYTES]);
        long dataBytes = 0;
        for (long block = 0; block < Blocks.END; ) {
            BlockView.Reading reading = view.read(block, block + CHUNK_BLOCKS);
            assertThat(reading.damaged().isEmpty()).isTrue();
            for (Change.Write write : view.geometry().writes(reading.range())) {
                image.setBytes(
                        (int) write.firstBlock() * BLOCK_BYTES, write.data().nioBuffer());
                dataBytes += write.weight();
            }
            reading.range().batch().data().release();
            block = reading.range().nextBlock();
        }
        assertThat(dataBytes).isEqualTo(view.dataBytes());
        return image;
    }
}
