package io.keelson.engine.store;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Position;
import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.rebuild.BaseSource;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/// Block numbers fill 32 bits, and chunks a 64-bit mask, so the far end of 16 TiB is where a sign would go wrong.
class LargestVolumeTest {
    @Test
    void theLastBlocksAreStoredTrackedAndSentLikeAnyOthers() {
        var rig = new StoreRig(1, StoreSettings.defaults());
        rig.boot();
        rig.create();
        rig.open();
        long last = Blocks.END - 1;
        rig.append(new Change.EpochStart(), 0);
        Position floor = rig.checkpoint();
        ByteBuf data = Unpooled.buffer().writeLong(42).writeZero(BLOCK_BYTES - Long.BYTES);
        rig.append(new Change.Zero(Blocks.END - (1 << 30), 1 << 30), 0);
        rig.append(Change.Write.of(last, data), 0);
        rig.checkpoint();

        rig.reopen();

        assertThat(rig.<Long>awaitValue(done -> rig.store
                        .reads()
                        .read(last, 1, 3, read -> done.accept(read.orElseThrow().getLong(0)))))
                .isEqualTo(42);
        assertThat(rig.store.reads().allocation(last - 99, 100, 3).runBlocks()).containsExactly(0, 99, 1);
        assertThat(base(rig, RebuildProgress.NOTHING))
                .containsExactly("hole 0-" + (Blocks.END - 64), "63 holes and 1 block");
        assertThat(base(rig, new RebuildProgress(floor, 0, null)))
                .containsExactly("hole " + (3L << 30) + "-" + (Blocks.END - 64), "63 holes and 1 block");
    }

    private static List<String> base(StoreRig rig, RebuildProgress progress) {
        BaseSource source = rig.awaitValue(
                done -> rig.store.rebuild().openBase(3, progress, 0, (opened, _) -> done.accept(opened)));
        var pieces = new ArrayList<String>();
        while (!source.isExhausted()) {
            BaseBatch batch = rig.awaitValue(done -> source.read(1 << 20, done, pieces::add));
            batch.holes().stream()
                    .filter(hole -> hole.firstBlock() < hole.endBlock())
                    .forEach(hole -> pieces.add("hole " + hole.firstBlock() + "-" + hole.endBlock()));
            batch.regions()
                    .forEach(chunk -> pieces.add(Long.bitCount(chunk.covered() & ~chunk.present()) + " holes and "
                            + Long.bitCount(chunk.present()) + " block"));
        }
        return pieces;
    }
}
