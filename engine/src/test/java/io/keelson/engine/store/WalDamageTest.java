package io.keelson.engine.store;

import static io.keelson.engine.host.DiskFile.PAGE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.StoreState;
import io.keelson.engine.block.RecoveryPoints;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Damage to the WAL costs the store only if it has cost a record that is not checkpointed, and then it is never
/// missed.
class WalDamageTest {
    private static final int GROUP_BYTES = 2 * PAGE_BYTES;
    private static final Duration UNTIL_MARKED = Duration.ofMillis(200);

    private final StoreRig rig = StoreRig.opened(1);

    @Test
    void aMissingLastSegmentIsDamage() {
        writeAndMark(10);
        rig.cutPower();
        rig.boot();
        for (String segment : rig.segments().subList(1, rig.segments().size())) {
            rig.blocking(() -> {
                rig.mounted.delete(segment);
                return true;
            });
        }

        assertThat(rig.refusal()).isEqualTo(StoreState.DAMAGED);
    }

    @Test
    void lastGroupsThatAreGoneWithoutTraceAreDamage() {
        writeAndMark(3);
        rig.disk.overwrite(rig.segments().getFirst(), GROUP_BYTES, new byte[2 * GROUP_BYTES]);
        rig.cutPower();
        rig.boot();

        assertThat(rig.refusal()).isEqualTo(StoreState.DAMAGED);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void rotBehindTheFloorCostsOnlyTheRecordsUpToIt(int group) {
        keepForAnother(3);
        rig.writeAndDrain(7, 1);
        rig.disk.flipBit(rig.segments().getFirst(), group * GROUP_BYTES + 100);

        for (int restart = 0; restart < 2; restart++) {
            rig.reopen();
            assertThat(rig.store.log().retainedAfterLsn()).isBetween(group + 1L, restart == 0 ? group + 1L : 4);
            assertThat(rig.store.superblock().tornTail()).isFalse();
            rig.assertContent(4);
            rig.checkpoint();
        }
    }

    @Test
    void aWalThatIsCheckpointedMayBeLostWhole() {
        keepForAnother(3);
        rig.segments().forEach(segment -> rig.disk.overwrite(segment, 0, new byte[rig.settings.segmentBytes()]));

        rig.reopen();
        assertThat(rig.store.log().retainedAfterLsn()).isEqualTo(3);
        rig.writeAndDrain(5, 1);
        rig.reopen();

        rig.assertContent(4);
    }

    @ParameterizedTest
    @ValueSource(strings = {"superblock.0", "superblock.1", "checkpoint.0", "checkpoint.1"})
    void aBadSectorUnderOneCopyOfTheRootIsRewritten(String file) {
        rig.write(0, 1);
        rig.checkpoint();

        for (String copy : List.of(file, file.endsWith("0") ? file.replace('0', '1') : file.replace('1', '0'))) {
            rig.disk.breakSector(StoreRig.DIRECTORY + "/" + copy, 0);
            rig.reopen();
            rig.assertContent(1);
        }
    }

    private void keepForAnother(int records) {
        rig.store.log().retain(new RecoveryPoints(Map.of("away", 0L)));
        writeAndMark(records);
        rig.checkpoint();
        writeAndMark(0);
    }

    private void writeAndMark(int records) {
        IntStream.range(0, records).forEach(block -> rig.writeAndDrain(block, 1));
        rig.scheduler.runFor(UNTIL_MARKED);
        // The kernel writes the mark back in its own time.
        rig.disk.overwrite(StoreRig.DIRECTORY + "/wal-end", 0, new byte[0]);
        rig.blocking(() -> {
            rig.mounted.syncDirectory(StoreRig.DIRECTORY);
            return true;
        });
    }
}
