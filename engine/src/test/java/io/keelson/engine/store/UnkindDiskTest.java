package io.keelson.engine.store;

import static io.keelson.engine.store.StoreRig.BLOCKS;
import static io.keelson.engine.store.StoreRig.DIRECTORY;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.block.BlockView;
import io.keelson.engine.simulation.fake.FakeDisk.Operation;
import io.keelson.engine.store.offline.ClosedStore;
import java.io.IOException;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// One test for each thing that Linux or a drive does to a store which is written with care.
class UnkindDiskTest {
    private static final int SEEDS = 40;

    @Test
    void aWriteOfWholeChunksThatGrowsTheDataFileSurvivesAPowerCut() {
        for (int seed = 0; seed < SEEDS; seed++) {
            StoreRig rig = StoreRig.opened(seed);
            IntStream.range(0, BLOCKS / 4).forEach(chunk -> rig.write(4 * chunk, 4));
            rig.await(rig.store.log()::whenDrained);

            rig.reopen();

            rig.assertContent(rig.log.size());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void replayAfterAFailedWriteBackReachesTheDisk(boolean killed) {
        for (int seed = 0; seed < SEEDS; seed++) {
            StoreRig rig = StoreRig.opened(seed);
            rig.close();
            rig.open();
            rig.writeAndDrain(1, 2);
            failCheckpoint(rig, Operation.WRITE_BACK, "/data");
            if (killed) {
                rig.loop.kill();
                rig.boot();
            } else {
                rig.close();
            }
            rig.open();
            rig.checkpoint();

            rig.reopen();

            rig.assertContent(rig.log.size());
        }
    }

    @Test
    void aGarbledPageOfChecksumsCostsNoBlockThatWasCheckpointedBefore() {
        StoreRig rig = withGarbledChecksums();

        rig.open();
        rig.assertContent(rig.log.size());
        rig.checkpoint();
        rig.reopen();
        rig.assertContent(rig.log.size());
        assertThat(rig.disk.usedBytes(DIRECTORY + "/changes/checksums-undo")).isZero();
    }

    @Test
    void norDoesItInAStoreThatIsOnlyRead() {
        StoreRig rig = withGarbledChecksums();

        int damaged = rig.blocking(() -> {
            try (ClosedStore closed = rig.stores.openClosed(StoreRig.NAME.volumeId(), StoreRig.NAME.replica())) {
                BlockView.Reading reading = closed.volume(false).read(0, BLOCKS);
                assertThat(reading.range().batch().checksums()).hasSize(6);
                reading.range().batch().data().release();
                return reading.damaged().getCardinality();
            }
        });

        assertThat(damaged).isZero();
    }

    @Test
    void rotIsNotHiddenByRestoringTheChecksums() {
        StoreRig rig = withGarbledChecksums();
        rig.disk.flipBit(DIRECTORY + "/data", 0);

        rig.open();

        assertThat(rig.read(0, 1, rig.log.size())).isEmpty();
        assertThat(rig.read(1, 5, rig.log.size())).isPresent();
    }

    @Test
    void theOnlyGoodCopyOfTheSuperblockIsNotWrittenOver() {
        StoreRig rig = StoreRig.opened(1);
        rig.cutPower();
        rig.disk.flipBit(DIRECTORY + "/superblock.1", 20);
        rig.disk.observe((operation, path) -> assertThat(operation == Operation.WRITE && path.endsWith("superblock.0"))
                .isFalse());

        rig.boot();
        rig.open();

        assertThat(rig.disk.content(DIRECTORY + "/superblock.1"))
                .isEqualTo(rig.disk.content(DIRECTORY + "/superblock.0"));
    }

    private static StoreRig withGarbledChecksums() {
        StoreRig rig = StoreRig.opened(1);
        rig.write(0, 3);
        rig.write(3, 3);
        rig.checkpoint();
        rig.writeAndDrain(4, 1);
        failCheckpoint(rig, Operation.SYNC, "/checksums");
        rig.cutPower();
        var noise = new byte[512];
        Arrays.fill(noise, (byte) 0x5a);
        rig.disk.overwrite(DIRECTORY + "/checksums", 0, noise);
        rig.boot();
        return rig;
    }

    private static void failCheckpoint(StoreRig rig, Operation failing, String file) {
        rig.disk.observe((operation, path) -> {
            if (operation == failing && path.endsWith(file)) {
                throw new IOException("I/O error");
            }
        });
        rig.store.log().commit(rig.store.log().head());
        rig.store.log().checkpoint(rig.store.log().head().lsn(), _ -> {});
        assertThat(rig.runUntil(StoreRig.PATIENCE, () -> !rig.failures.isEmpty()))
                .isTrue();
        rig.disk.observe((_, _) -> {});
    }
}
