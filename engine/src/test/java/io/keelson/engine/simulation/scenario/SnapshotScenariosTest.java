package io.keelson.engine.simulation.scenario;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static io.keelson.engine.simulation.scenario.Story.WHILE;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Lineage;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.VolumeRequest;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.block.SnapshotPlan;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.cluster.RestoredVolume;
import io.keelson.engine.simulation.cluster.Watcher;
import io.keelson.engine.simulation.fake.FakeDisk;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/// Snapshots, and the rebuilds and restores that copy them. Every story ends with the check that each voter, and the
/// copy if there is one, holds each snapshot exactly.
class SnapshotScenariosTest {
    @RegisterExtension
    final Story story = new Story();

    @Test
    void aSnapshotRestoresExactlyAfterEveryReplicaThatTookItIsReplaced() {
        story.begin();
        int before = story.write(7);
        take("monday");
        story.write(7);
        take("tuesday");
        story.write(7);

        for (String replica : story.authority().voters()) {
            story.cluster.api().request(replica, VolumeRequest.ReplicaRequest.REPLACE);
            story.until(
                    "its retirement", () -> story.authority().member(replica).isEmpty());
            story.settle();
        }
        restore("monday");
        story.settle();

        assertThat(completedBases()).containsOnly(SessionReport.BaseKind.SNAPSHOT);
        assertThat(copy().reads().getFirst()[Story.block(7).first()]).isEqualTo(before);
    }

    @Test
    void aPrimaryReportsNoSnapshotsUntilItHasCommittedInItsOwnEpoch() {
        story.begin();
        take("monday");
        story.run(WHILE);
        long epoch = story.authority().epoch();
        String other = story.follower(0).name();
        story.cluster.machines().forEach(story::isolate);

        story.cluster.api().edit(spec -> spec.attachTo = other);
        story.run(Duration.ofMinutes(1));

        assertThat(story.reportOf(story.primary()).leadership())
                .matches(leadership -> leadership.epoch() > epoch && leadership.snapshots() == null);
    }

    @Test
    void aReplicaThatWasAwayKeepsItsSnapshotsAndGetsTheNewOnesInADelta() {
        story.begin();
        story.writeEach(0, 64);
        take("kept");
        take("dropped");
        story.run(WHILE);
        story.follower(0).kill();
        story.outrunTheWal(1, 2);
        take("missed");
        delete("dropped");
        story.outrunTheWal(3);

        story.heal();
        story.settle();

        SnapshotPlan plan = rebuilds().getLast().snapshots();
        assertThat(plan.kept()).containsExactly(1L);
        assertThat(plan.sent()).map(Snapshot::number).containsExactly(3L);
        assertThat(completedBases()).containsExactly(SessionReport.BaseKind.DELTA);
        assertThat(rebuilds().getLast().totalBytes()).isLessThanOrEqualTo(6L * BLOCK_BYTES);
    }

    @Test
    void aSnapshotSupersedesARebuildOnceAndFrequentOnesDoNotStopIt() {
        story.begin();
        story.writeEach(0, 64);
        story.cluster.api().edit(spec -> spec.replicas = 4);
        story.until("a rebuild", () -> !story.sessions.isEmpty());

        for (int round = 0; completedBases().isEmpty(); round++) {
            assertThat(round).as("snapshots until the rebuild ends").isLessThan(200);
            story.write(round % 64);
            take("round-" + round);
            delete("round-" + (round - 2));
        }

        assertThat(story.sessions(SessionReport.Phase.FAILED))
                .filteredOn(session -> session.detail().contains("superseded the session"))
                .hasSize(1);
    }

    @Test
    void anOldAuthorityNeitherRetakesNorDropsASnapshot() {
        story.begin();
        take("dropped");
        delete("dropped");
        take("kept");
        story.settle();
        story.frames.clear();

        Authority now = story.authority();
        story.cluster.api().written().forEach(story.primary()::send);
        story.run(WHILE);

        assertThat(story.sent(story.primary(), Message.WalData.class))
                .allMatch(data -> data.records().list().isEmpty());
        assertThat(story.authority().lineage()).isEqualTo(now.lineage());
    }

    @Test
    void aRestoreResumesAfterEveryMachineLosesPowerAndIsNotServedUntilItIsFull() {
        story.begin();
        story.writeEach(0, 64);
        take("monday");
        story.outrunTheWal(0, 63);
        List<String> chunkWrites = chunkWritesOfTheCopy();
        restore("monday");
        story.until("half of the data", () -> chunkWrites.size() >= 3 * 8);

        story.cluster.machines().forEach(Machine::cutPower);
        assertThat(copy().reads()).isEmpty();
        story.heal();
        story.settle();

        assertThat(copy().reads()).isNotEmpty();
    }

    @Test
    void aRestoreSlowsDownForAReplicaThatLagsButDoesNotStop() {
        Member slow = beginRestore();
        List<String> chunkWrites = chunkWritesOfTheCopy();
        story.until(
                "data on each replica", () -> chunkWrites.stream().distinct().count() == 3);
        story.cluster.machine(slow.node()).freeze();

        story.run(Duration.ofMillis(40));
        assertThat(chunkWrites).hasSizeLessThan(2 * 12);

        story.run(Duration.ofMillis(500));
        assertThat(chunkWrites).hasSizeGreaterThanOrEqualTo(2 * 16);
    }

    @Test
    void aReplicaThatMissedTheEndOfARestoreIsNotSalvaged() {
        Member behind = restoreWithAFollowerCutOff();
        story.until("the copy", () -> !copy().reads().isEmpty());

        salvageTheCopyFrom(behind);

        assertThat(copy().notice(ConditionType.ACCEPTED).message()).contains("only a part of the volume's source");
        assertThat(copy().authority().orElseThrow().retired()).isEmpty();
    }

    @Test
    void aReplicaThatCaughtUpAfterARestoreIsSalvagedWithAllOfIt() {
        Member behind = restoreWithAFollowerCutOff();
        story.until("the copy", () -> !copy().reads().isEmpty());
        story.heal();
        story.run(WHILE);

        salvageTheCopyFrom(behind);

        assertThat(copy().authority().orElseThrow().retired()).hasSize(2);
    }

    @Test
    void aRestoreThatCannotReadItsSourceSaysSoUntilItCan() {
        story.begin(1);
        story.writeEach(0, 64);
        take("monday");
        story.isolate(story.primary());
        copy().create(new RestoredVolume.Order("monday", 1, "b"));
        story.run(WHILE);
        assertThat(copy().notice(ConditionType.READY).message()).contains("no node of the source is within reach");

        story.heal();
        story.until("progress", () -> copy().notice(ConditionType.READY).reason() != Reason.RESTORE_STALLED);
    }

    @Test
    void aCloneLeavesNoSnapshotBehind() {
        story.begin();
        int value = story.write(63);

        restore(null);
        story.until("the clone", () -> !copy().reads().isEmpty());
        story.settle();

        assertThat(copy().reads().getFirst()[Story.block(63).first()]).isEqualTo(value);
        assertThat(story.authority().lineage().snapshots()).isEmpty();
        assertThat(story.reportOf(story.primary()).leadership().snapshots().held())
                .isEmpty();
    }

    @Test
    void aNodeWithoutAGrantGetsNothingOfASnapshot() {
        story.begin();
        story.write(0);
        take("monday");
        var read = new Message.ReadRange(1, "another volume", 1, 0, 4);

        assertThat(story.forge(story.follower(0), story.primary(), story.envelope(story.follower(0), read)))
                .singleElement()
                .isInstanceOf(Message.RangeRefused.class);
    }

    private List<String> chunkWritesOfTheCopy() {
        var chunkWrites = new ArrayList<String>();
        story.cluster.watch(new Watcher() {
            @Override
            public void diskUsed(String node, FakeDisk.Operation operation, String path) {
                if (operation == FakeDisk.Operation.WRITE_DURABLY && path.matches("stores/copy.*/data")) {
                    chunkWrites.add(path);
                }
            }
        });
        return chunkWrites;
    }

    /// Returns a follower, on a node other than the client's, as soon as there is a primary.
    private Member beginRestore() {
        story.begin();
        story.writeEach(0, 64);
        take("monday");
        story.run(WHILE);
        restore("monday");
        story.until(
                "a primary", () -> copy().authority().map(Authority::primary).isPresent());
        Authority filling = copy().authority().orElseThrow();
        return filling.members().stream()
                .filter(member -> !List.of(filling.primary().node(), "b").contains(member.node()))
                .findFirst()
                .orElseThrow();
    }

    private Member restoreWithAFollowerCutOff() {
        Member behind = beginRestore();
        story.isolate(story.cluster.machine(behind.node()));
        return behind;
    }

    private void salvageTheCopyFrom(Member survivor) {
        copy().authority().orElseThrow().members().stream()
                .filter(member -> !member.equals(survivor))
                .forEach(member -> story.cluster.machine(member.node()).kill());
        story.run(Duration.ofMinutes(1));
        copy().salvageFrom(survivor.replica());
        story.run(WHILE);
    }

    private void take(String name) {
        story.cluster.api().edit(spec -> spec.snapshots.add(name));
        story.until("snapshot " + name, () -> isTaken(name));
    }

    private boolean isTaken(String name) {
        return story.authority()
                .lineage()
                .named(name)
                .filter(entry -> entry.state() == Lineage.State.TAKEN)
                .isPresent();
    }

    private void delete(String name) {
        story.cluster.api().edit(spec -> {
            spec.snapshots.remove(name);
            spec.deletedSnapshots.add(name);
        });
    }

    private void restore(@Nullable String snapshot) {
        copy().create(new RestoredVolume.Order(snapshot, 3, "b"));
    }

    private RestoredVolume copy() {
        return story.cluster.copy();
    }

    private List<SessionReport.BaseKind> completedBases() {
        return story.sessions(SessionReport.Phase.COMPLETED).stream()
                .map(SessionReport::baseKind)
                .filter(Objects::nonNull)
                .toList();
    }

    private List<Contract.Rebuild> rebuilds() {
        return story.sent(story.primary(), Message.SessionControl.class).stream()
                .map(control -> control.contract().rebuild())
                .filter(Objects::nonNull)
                .toList();
    }
}
