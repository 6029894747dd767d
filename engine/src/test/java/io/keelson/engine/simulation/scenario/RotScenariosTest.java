package io.keelson.engine.simulation.scenario;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static io.keelson.engine.repair.RotFinding.Kind.BLOCKS_LOST;
import static io.keelson.engine.repair.RotFinding.Kind.BLOCKS_REPAIRED;
import static io.keelson.engine.repair.RotFinding.Kind.FILES_REPAIRED;
import static io.keelson.engine.simulation.scenario.Story.MOMENT;
import static io.keelson.engine.simulation.scenario.Story.WHILE;
import static io.keelson.engine.simulation.scenario.Story.block;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.StoreState;
import io.keelson.engine.repair.ScrubProgress;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.cluster.Scrubs;
import io.keelson.engine.simulation.history.Cells.Span;
import io.keelson.engine.simulation.history.Request;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// A damaged block is never served or copied, and costs no more than that block.
class RotScenariosTest {
    @RegisterExtension
    final Story story = new Story();

    private RotStory rot;
    private int[] values;

    @BeforeEach
    void writeColdData() {
        story.begin();
        rot = new RotStory(story);
        values = rot.writeCold(8);
    }

    @Test
    void aReadRepairsRottenDataARottenChecksumAndABadSector() {
        rot.inData(story.primary(), 0);
        rot.inChecksum(story.primary(), 1);
        rot.inSector(story.primary(), 5);
        long epoch = story.authority().epoch();

        assertThat(IntStream.range(0, 8).map(story::read).toArray()).isEqualTo(values);
        assertThat(rot.count(BLOCKS_REPAIRED)).isEqualTo(3);
        assertThat(story.authority().epoch()).isEqualTo(epoch);
    }

    @Test
    void aPartialWriteIsMergedWithTheRepairedBlock() {
        rot.inData(story.primary(), 2);
        int first = block(2).first();

        int written =
                story.await(story.client().write(new Span(first, first + 1))).value(first);

        Request read = story.await(story.client().read(block(2)));
        assertThat(List.of(read.value(first), read.value(first + 1))).containsExactly(written, values[2]);
    }

    @Test
    void goodDataBesideARottenChecksumIsSavedByAnotherReplicasChecksum() {
        rot.inData(story.primary(), 3);
        rot.inChecksum(story.follower(0), 3);
        rot.inData(story.follower(1), 3);

        assertThat(story.read(3)).isEqualTo(values[3]);
        story.run(MOMENT);
        assertThat(rot.count(BLOCKS_REPAIRED)).isEqualTo(3);
    }

    @Test
    void aRepairNeverUndoesAWriteThatOvertakesIt() {
        Machine slow = story.follower(0);
        rot.inData(story.primary(), 3);
        slow.freeze();
        Request read = story.client().read(block(3));
        story.run(MOMENT);

        int value = story.write(3);
        story.run(MOMENT);
        slow.thaw();
        story.await(read);
        story.run(WHILE);

        assertThat(story.read(3)).isEqualTo(value);
    }

    @Test
    void blocksThatOnlyASnapshotHoldsAreRepairedByAScrubAndForARebuild() {
        takeSnapshotAndMoveOn();
        rot.inData(story.follower(0), 1);
        rot.inFiles(story.follower(1), "/map", 12);

        assertThat(rot.scrub().repaired()).isEqualTo(2);

        rot.inData(story.primary(), 2);
        addReplica();
        assertThat(rot.count(BLOCKS_REPAIRED)).isEqualTo(2);
        assertThat(rot.scrub().repaired()).isZero();
    }

    @Test
    void aLostBlockThatASnapshotSharesIsNoDifferenceBetweenReplicas() {
        takeSnapshotAndMoveOn();
        rot.inChecksum(story.primary(), 5);
        List.of(story.primary(), story.follower(0), story.follower(1)).forEach(machine -> rot.inData(machine, 5));

        ScrubProgress end = rot.scrub();

        assertThat(end.lostBlocks()).isPositive();
        assertThat(end.difference()).isEmpty();
        // The same flip again makes one copy good, as a person could from a backup.
        rot.inData(story.follower(0), 5);
        assertThat(rot.scrub().lostBlocks()).isZero();
    }

    @Test
    void aReadWaitsForACopyThatIsAwayAndNeverTakesAStaleOne() {
        Machine stale = story.follower(0);
        Machine current = story.follower(1);
        stale.kill();
        int value = story.write(0);
        story.run(WHILE);
        current.kill();
        rot.inData(story.primary(), 0);
        story.cluster.api().setUp(false);
        story.cluster.network().holdBulk(story.primary().name(), stale.name());
        stale.start();

        Request read = story.client().read(block(0));
        story.run(WHILE);
        assertThat(read.answered()).isFalse();
        assertThat(story.failures).isEmpty();

        current.start();
        assertThat(story.await(read).value(block(0).first())).isEqualTo(value);
    }

    @Test
    void withNoGoodCopyThatBlockAloneFailsUntilItIsOverwrittenAlsoOnANewReplica() {
        List.of(story.primary(), story.follower(0), story.follower(1)).forEach(machine -> rot.inData(machine, 1));

        rot.assertFails(story.client().read(block(1)));
        rot.assertFails(story.client().write(new Span(block(1).first(), block(1).first() + 1)));
        assertThat(story.read(2)).isEqualTo(values[2]);
        assertThat(rot.count(BLOCKS_LOST)).isEqualTo(1);

        story.promote(addReplica());
        rot.assertFails(story.client().read(block(1)));
        assertThat(story.read(0)).isEqualTo(values[0]);
        assertThat(rot.scrub().lostBlocks()).isEqualTo(1);

        int value = story.write(1);
        assertThat(story.read(1)).isEqualTo(value);
    }

    @Test
    void aRebuildFromARottenPrimarySendsTheGoodCopy() {
        IntStream.range(0, 8).forEach(block -> rot.inData(story.primary(), block));

        addReplica();

        assertThat(story.sessions(SessionReport.Phase.FAILED)).isEmpty();
        assertThat(rot.count(BLOCKS_REPAIRED))
                .as("on the primary, and none on the learner")
                .isEqualTo(8);
        assertThat(rot.scrub().repaired()).isZero();
    }

    @Test
    void aRebuildDoesNotWaitForTheOnlyGoodCopyAndIsMadeWholeWhenThatReturns() {
        Machine away = story.follower(0);
        rot.inData(story.primary(), 4);
        rot.inData(story.follower(1), 4);
        away.kill();

        story.cluster.api().edit(spec -> spec.replicas = 4);
        story.until(
                "the rebuild",
                () -> !story.sessions(SessionReport.Phase.COMPLETED).isEmpty());
        story.run(WHILE);
        away.start();

        story.until("the repairs", () -> rot.count(BLOCKS_REPAIRED) == 3);
        assertThat(rot.count(BLOCKS_LOST)).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rotInWalKeptForAnAbsentReplicaCostsADeltaAndNotThePrimary(boolean restart) {
        Machine primary = story.primary();
        Machine away = story.follower(0);
        List<String> voters = story.authority().voters();
        away.kill();
        story.writeEach(0, 4);
        story.run(WHILE);
        rot.inFiles(primary, "/wal/", 100);
        if (restart) {
            primary.kill();
            primary.start();
            story.run(WHILE);
        }

        away.start();
        story.run(WHILE);
        story.settle();

        assertThat(story.authority().voters()).containsExactlyInAnyOrderElementsOf(voters);
        if (!restart) {
            assertThat(story.sessions(SessionReport.Phase.COMPLETED))
                    .extracting(SessionReport::baseKind)
                    .contains(SessionReport.BaseKind.DELTA);
        }
    }

    @Test
    void aScrubRepairsColdRotOnEveryReplica() {
        rot.inData(story.primary(), 0);
        rot.inChecksum(story.follower(0), 4);
        rot.inSector(story.follower(1), 7);

        ScrubProgress end = rot.scrub();

        assertThat(List.of(end.repaired(), end.lostBlocks(), end.checkedBytes()))
                .containsExactly(3L, 0L, 8L * BLOCK_BYTES);
        assertThat(end.gap() + end.difference()).isEmpty();
        assertThat(rot.scrub().repaired()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/superblock.", "/checkpoint.", "/map"})
    void aScrubRewritesFilesThatWouldCostTheStoreAtItsNextStart(String file) {
        Machine follower = story.follower(0);
        String replica = story.replicaOn(follower);
        rot.inFiles(follower, file, 12);

        assertThat(rot.scrub().repaired()).isEqualTo(1);

        follower.cutPower();
        follower.start();
        story.run(WHILE);
        assertThat(story.authority().voters()).contains(replica);
        assertThat(rot.count(FILES_REPAIRED)).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReplicaThatDiffersUnderValidChecksumsIsOutvotedAndReplaced(boolean primary) {
        Machine odd = primary ? story.primary() : story.follower(0);
        String replica = story.replicaOn(odd);
        rot.forge(odd, 1, 2);
        new Scrubs(story.cluster).start(ScrubProgress.START, true);

        story.until("the verdict", () -> story.reports.get(replica).state() == StoreState.DAMAGED);
        odd.cutPower();
        odd.start();

        story.until("the replacement", () -> story.authority().member(replica).isEmpty());
        assertThat(story.read(2)).isEqualTo(values[2]);
    }

    @Test
    void twoThatDifferAreNotJudgedWhileTheThirdIsAway() {
        Machine away = story.follower(1);
        String awayReplica = story.replicaOn(away);
        String odd = story.replicaOn(story.primary());
        rot.forge(story.primary(), 1, 2);
        away.kill();

        ScrubProgress end = rot.scrub();
        story.run(WHILE);

        assertThat(end.difference()).contains("too few answered");
        assertThat(end.gap()).contains(awayReplica);
        assertThat(rot.findings).isEmpty();

        away.start();
        story.run(WHILE);
        rot.scrub();
        story.until("the replacement", () -> story.authority().member(odd).isEmpty());
    }

    @Test
    void anotherPrimaryGoesOnWhereAScrubWas() {
        List<String> voters = story.authority().voters();
        rot.inData(story.follower(1), 0);
        rot.inData(story.follower(1), 4);
        story.promote(story.follower(0));
        story.settle();

        ScrubProgress end = new Scrubs(story.cluster)
                .run(new ScrubProgress(ScrubProgress.State.RUNNING, 0, 4, voters, 4 * BLOCK_BYTES, 0, 0, "", ""));

        assertThat(List.of(end.checkedBytes(), end.repaired())).containsExactly(8L * BLOCK_BYTES, 1L);
        assertThat(rot.scrub().repaired()).isEqualTo(1);
    }

    /// The first chunk then belongs to the snapshot alone, and the second is shared.
    private void takeSnapshotAndMoveOn() {
        story.cluster.api().edit(spec -> spec.snapshots.add("monday"));
        story.run(WHILE);
        story.writeEach(0, 4);
        story.run(WHILE);
    }

    private Machine addReplica() {
        story.cluster.api().edit(spec -> spec.replicas = 4);
        story.settle();
        return story.cluster.machineOf(story.authority().voters().getLast());
    }
}
