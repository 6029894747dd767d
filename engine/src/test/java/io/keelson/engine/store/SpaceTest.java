package io.keelson.engine.store;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static io.keelson.engine.store.StoreRig.BLOCKS;
import static io.keelson.engine.store.StoreRig.DIRECTORY;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.block.RecoveryPoints;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.format.StoreFormat;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/// What a store holds on to, and what it gives back.
class SpaceTest {
    private static final Duration IDLE = Duration.ofSeconds(5);

    private final StoreRig rig = StoreRig.opened(1);

    @Test
    void anIdleStoreGivesBackItsSegmentsAndBuffersAndSetsNoTimer() {
        writeEveryBlock();
        assertThat(rig.segments()).hasSizeGreaterThan(rig.settings.pooledSegments());

        rig.scheduler.runFor(IDLE);

        assertThat(rig.segments()).isEmpty();
        assertThat(rig.disk.files("segments")).hasSize(rig.settings.pooledSegments());
        assertThat(rig.loop.allocator().live()).isZero();
        rig.scheduler.runFor(IDLE);
        assertThat(rig.scheduler.step(Long.MAX_VALUE))
                .as("anything left to run")
                .isFalse();
    }

    @Test
    void anIdleStoreKeepsTheSegmentsThatAnAbsentReplicaNeeds() {
        rig.store.log().retain(new RecoveryPoints(Map.of("absent", 20L)));
        writeEveryBlock();
        rig.scheduler.runFor(IDLE);
        rig.reopen();
        assertThat(rig.store.log().retainedAfterLsn()).isBetween(1L, 20L);

        rig.store.log().retain(RecoveryPoints.NONE);
        rig.scheduler.runFor(IDLE);
        assertThat(rig.segments()).isEmpty();
    }

    @Test
    void aTrimGivesSpaceBackToTheHost() {
        rig.write(0, BLOCKS);
        rig.checkpoint();
        assertThat(rig.disk.usedBytes(DIRECTORY + "/data")).isEqualTo((long) BLOCKS * BLOCK_BYTES);

        rig.zero(4, BLOCKS - 4);
        rig.store.log().commit(rig.store.log().head());
        rig.scheduler.runFor(IDLE);

        assertThat(rig.disk.usedBytes(DIRECTORY + "/data")).isEqualTo(4L * BLOCK_BYTES);
        assertThat(rig.store.reads().allocation(0, BLOCKS, 2).runBlocks()).containsExactly(4, BLOCKS - 4);
        rig.assertContent(2);
    }

    @Test
    void aLargeWriteIsStoredOnce() {
        rig.write(0, BLOCKS);
        rig.checkpoint();

        assertThat(rig.disk.usedBytes(DIRECTORY + "/data")).isEqualTo((long) BLOCKS * BLOCK_BYTES);
        assertThat(rig.disk.usedBytes(DIRECTORY + "/wal")).isLessThanOrEqualTo(rig.settings.segmentBytes());
    }

    @Test
    void theSlotsOfLargeWritesCountTowardTheBoundOnRetention() {
        int chunkBytes = 4 * BLOCK_BYTES;
        var bounded = new StoreRig(
                1,
                new StoreSettings(
                        StoreFormat.CURRENT,
                        4,
                        256 * BLOCK_BYTES,
                        2,
                        chunkBytes,
                        1 << 30,
                        64L * chunkBytes,
                        4,
                        Duration.ofMillis(20),
                        Duration.ofSeconds(2)));
        bounded.boot();
        bounded.create();
        bounded.open();
        bounded.store.log().retain(new RecoveryPoints(Map.of("absent", 0L)));

        IntStream.range(0, 40).forEach(_ -> bounded.writeAndDrain(0, BLOCKS));
        bounded.checkpoint();

        assertThat(bounded.store.log().retainedAfterLsn()).isGreaterThanOrEqualTo(20);
    }

    private void writeEveryBlock() {
        IntStream.range(0, BLOCKS).forEach(block -> rig.writeAndDrain(block, 1));
        rig.store.log().commit(rig.store.log().head());
    }
}
