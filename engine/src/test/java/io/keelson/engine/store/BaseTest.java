package io.keelson.engine.store;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static io.keelson.engine.store.StoreRig.BLOCKS;
import static io.keelson.engine.store.StoreRig.DIRECTORY;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Position;
import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.block.RecoveryPoints;
import io.keelson.engine.simulation.history.Cells;
import io.keelson.engine.store.rebuild.BaseSource;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/// Frozen views, and the changed-block ranges that make a base a delta (R8, R9).
class BaseTest {
    private static final int UNSENT = -2;

    private final StoreRig rig = StoreRig.opened(1);

    @Test
    void aFrozenViewDoesNotSeeLaterChangesAndHoldsItsSpaceOnlyUntilReleased() {
        rig.write(0, 24);
        rig.zero(5, 9);
        BaseSource view = open(RebuildProgress.NOTHING);

        rig.write(1, 2);
        rig.write(8, 8);
        rig.zero(18, 1);
        rig.checkpoint();
        rig.zero(0, BLOCKS);
        rig.checkpoint();
        rig.scheduler.runFor(Duration.ofSeconds(10));

        assertThat(drain(view)).isEqualTo(rig.expected(2));
        rig.store.log().retain(RecoveryPoints.NONE);
        rig.scheduler.runFor(Duration.ofSeconds(10));
        assertThat(rig.disk.usedBytes(DIRECTORY + "/data")).isZero();
    }

    @Test
    void aDeltaHoldsExactlyWhatChangedSinceAFloorThroughMergesAndRestarts() {
        rig.write(0, BLOCKS);
        IntStream.range(0, 6).forEach(this::writeAndCheckpoint);
        Position floor = rig.checkpoint();
        rig.store.log().retain(new RecoveryPoints(Map.of("absent", floor.lsn())));
        IntStream.range(10, 20).forEach(this::writeAndCheckpoint);
        rig.reopen();
        rig.zero(22, 1);
        rig.write(30, 1);

        assertThat(rig.disk.files(DIRECTORY + "/changes"))
                .filteredOn(path -> path.matches(".*/\\d+-\\d+"))
                .hasSize(rig.settings.maxChangedRanges());
        assertThat(sentBlocks(new RebuildProgress(floor, 0, null)))
                .containsExactly(10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 22, 30);
    }

    @Test
    void aResumedBaseSendsWhatChangedSinceTheOldBaseBelowTheCursorAndSinceTheFloorAbove() {
        rig.write(0, BLOCKS);
        Position floor = rig.checkpoint();
        rig.write(1, 1);
        rig.write(20, 1);
        Position oldBase = rig.checkpoint();
        rig.write(2, 1);

        assertThat(sentBlocks(new RebuildProgress(floor, 16, oldBase))).containsExactly(2, 20);
    }

    private void writeAndCheckpoint(int block) {
        rig.write(block, 1);
        rig.checkpoint();
    }

    private BaseSource open(RebuildProgress progress) {
        rig.await(rig.store.log()::whenDrained);
        rig.store.log().commit(rig.store.log().head());
        return rig.awaitValue(
                done -> rig.store.rebuild().openBase(rig.log.size(), progress, 0, (source, _) -> done.accept(source)));
    }

    private List<Integer> sentBlocks(RebuildProgress progress) {
        int[] sent = drain(open(progress));
        int[] expected = rig.expected(rig.log.size());
        List<Integer> blocks = IntStream.range(0, BLOCKS)
                .filter(block -> sent[block * Cells.PER_BLOCK] != UNSENT)
                .boxed()
                .toList();
        assertThat(blocks).allMatch(block -> sent[block * Cells.PER_BLOCK] == expected[block * Cells.PER_BLOCK]);
        return blocks;
    }

    private int[] drain(BaseSource source) {
        var cells = new int[BLOCKS * Cells.PER_BLOCK];
        Arrays.fill(cells, UNSENT);
        while (!source.isExhausted()) {
            rig.await(done -> source.read(
                    8 * BLOCK_BYTES,
                    batch -> {
                        unpack(batch, cells);
                        done.run();
                    },
                    problem -> {
                        throw new AssertionError(problem);
                    }));
        }
        source.release();
        return cells;
    }

    private void unpack(BaseBatch batch, int[] cells) {
        for (BaseBatch.Hole hole : batch.holes()) {
            LongStream.range(hole.firstBlock(), Math.min(hole.endBlock(), BLOCKS))
                    .forEach(block -> put(cells, block, null));
        }
        ByteBuf data = batch.data().duplicate();
        for (BaseBatch.Region chunk : batch.regions()) {
            for (int index = 0; index < rig.settings.chunkBlocks(); index++) {
                if ((chunk.covered() >> index & 1) == 1) {
                    boolean present = (chunk.present() >> index & 1) == 1;
                    put(
                            cells,
                            chunk.index() * rig.settings.chunkBlocks() + index,
                            present ? data.readSlice(BLOCK_BYTES) : null);
                }
            }
        }
    }

    private static void put(int[] cells, long block, @Nullable ByteBuf data) {
        int[] values = data == null ? new int[Cells.PER_BLOCK] : StoreRig.values(data, block, 1);
        System.arraycopy(values, 0, cells, (int) block * Cells.PER_BLOCK, values.length);
    }
}
