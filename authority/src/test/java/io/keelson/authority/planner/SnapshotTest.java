package io.keelson.authority.planner;

import static io.keelson.authority.planner.Scene.GIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Lineage;
import io.keelson.authority.Lineage.Snapshot;
import io.keelson.authority.Lineage.State;
import io.keelson.authority.Notice;
import io.keelson.authority.Position;
import io.keelson.authority.Reason;
import io.keelson.authority.SalvageOrder;
import io.keelson.authority.SnapshotReport.Held;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.Plan.Phase;
import io.keelson.authority.snapshot.SnapshotReadiness;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SnapshotTest {
    private final Scene source = Scene.healthy(4, 3);

    private void take(String... names) {
        source.family.wanted.addAll(List.of(names));
        source.settle();
        source.family.wanted.clear();
    }

    private void delete(String name) {
        source.family.deleted.add(name);
        source.settle();
    }

    private SnapshotReadiness readiness(String name, String boundTo) {
        return SnapshotReadiness.of(
                        new SnapshotReadiness.Subject(name, "demo", boundTo, 1),
                        source.authority,
                        List.copyOf(source.reports.values()))
                .orElseThrow();
    }

    /// A new volume that is filled from a snapshot, or is a clone if that is null.
    private Scene target(String snapshot) {
        source.settle();
        Scene target = new Scene(4);
        target.passes = 1000;
        target.attachTo = "n4";
        target.family.holder = source;
        target.family.snapshot = snapshot;
        return target;
    }

    private void begin(Scene target) {
        target.settle();
        source.family.readers.add(target);
        source.settle();
        target.settle();
    }

    @Test
    void aSnapshotIsTakenOnceAndStaysUntilItsDeletionIsOrdered() {
        assertThat(source.authority.format()).isEqualTo(1);
        take("a", "b");
        take("a");
        source.run(Duration.ofHours(1));

        assertThat(source.family.held).containsOnlyKeys(1L, 2L);
        assertThat(source.authority.format()).isEqualTo(2);
        assertThat(readiness("a", null).exclusiveBytes()).isEqualTo(7);

        delete("a");
        source.family.deleted.clear();
        take("a");
        assertThat(source.family.held).containsOnlyKeys(2L, 3L);
        assertThat(source.authority.lineage().snapshots()).hasSize(2);
        assertThat(readiness("a", source.authority.volumeId()).entry())
                .as("for the first of that name")
                .isNull();
    }

    @Test
    void aSnapshotWaitsForTheFlushButNotForEver() {
        source.family.flushedThrough = 0;
        take("flushed", "hung");
        assertThat(source.family.held).isEmpty();
        assertThat(readiness("flushed", null).ready()).isFalse();

        source.family.flushedThrough = 1;
        source.settle();
        assertThat(source.family.held).containsOnlyKeys(1L);

        source.pass(source.plan.lookAgainIn());
        assertThat(source.plan().events()).extracting(Notice::reason).containsExactly(Reason.NOT_FLUSHED);
        source.settle();
        assertThat(readiness("hung", null).ready()).isTrue();
    }

    @Test
    void theLimitIsStatedAndADeletionMakesRoom() {
        take(IntStream.rangeClosed(0, Lineage.MOST_SNAPSHOTS)
                .mapToObj(number -> "s" + number)
                .toArray(String[]::new));

        assertThat(source.family.held).hasSize(Lineage.MOST_SNAPSHOTS);
        assertThat(readiness("s256", null).notice().message()).contains("256 snapshots, which is the limit");
        delete("s7");
        take("s256");
        assertThat(readiness("s256", null).ready()).isTrue();
    }

    @Test
    void theSizeStaysWhileASnapshotIsBeingCommitted() {
        source.family.stuck = true;
        take("a");
        source.sizeBytes = 2 * GIB;
        assertThat(source.settle().authority().spec().sizeBytes()).isEqualTo(GIB);

        source.family.stuck = false;
        assertThat(source.settle().authority().spec().sizeBytes()).isEqualTo(2 * GIB);
        assertThat(readiness("a", null).entry().sizeBytes()).isEqualTo(GIB);
    }

    @Test
    void aSnapshotThatTheStoresLostIsNeverTakenAgain() {
        take("a");
        source.family.held.clear();
        source.settle();
        assertThat(readiness("a", null).ready())
                .as("by a report that may be old")
                .isTrue();

        source.restart("n1");
        source.run(Duration.ofMinutes(1));
        assertThat(source.family.held).isEmpty();
        assertThat(readiness("a", null).notice().reason()).isEqualTo(Reason.SNAPSHOT_LOST);
        assertThat(readiness("a", "another-volume").entry()).isNull();
    }

    @Test
    void aSnapshotThatIsNotListedIsDroppedOnlyIfThatWasOrdered() {
        take("a");
        delete("a");
        source.family.held.put(1L, new Held(1, 0, GIB, 0));
        source.family.held.put(5L, new Held(5, 0, GIB, 0));
        take("b");

        assertThat(source.family.held).containsOnlyKeys(5L, 6L);
        assertThat(source.authority.lineage().kept()).extracting(Snapshot::name).containsExactly("demo-found-5", "b");
    }

    @Test
    void aDeletedVolumeStaysAndHealsUntilItsLastSnapshotIsDeleted() {
        source.family.stuck = true;
        take("a");
        source.attachTo = null;
        source.deleting = true;
        assertThat(source.settle().authority().lineage().discarded())
                .as("before the snapshot is taken")
                .isFalse();

        source.family.stuck = false;
        source.lose("n2");
        Plan plan = source.run(Duration.ofMinutes(20));
        assertThat(plan.released()).isFalse();
        assertThat(source.authority.lineage().discarded()).isTrue();
        assertThat(source.voterNodes()).containsExactlyInAnyOrder("n1", "n3", "n4");
        assertThat(source.notice(ConditionType.ACCEPTED).message()).contains("stay for snapshot a");
        assertThat(readiness("late", null).notice().reason()).isEqualTo(Reason.SOURCE_MISSING);

        source.lose("n1", "n3", "n4");
        source.family.deleted.add("a");
        assertThat(source.plan().released()).as("with no quorum too").isTrue();
    }

    @Test
    void aMissingUnreadyOrLargerSourceCreatesNothing() {
        Scene target = target("a");
        source.family.stuck = true;
        take("a");
        assertThat(target.plan().condition(ConditionType.READY).notice().reason())
                .isEqualTo(Reason.SOURCE_NOT_READY);

        source.family.stuck = false;
        source.settle();
        target.sizeBytes = GIB - 4096;
        assertThat(target.plan().condition(ConditionType.READY).notice().reason())
                .isEqualTo(Reason.SMALLER_THAN_SOURCE);

        target.sizeBytes = GIB;
        target.family.holder = new Scene(4);
        assertThat(target.plan().condition(ConditionType.READY).notice().reason())
                .isEqualTo(Reason.SOURCE_MISSING);
        assertThat(target.history).isEmpty();
    }

    @Test
    void aRestoreIsNotServedUntilItIsFullAndKeepsItsDeletedSourceMeanwhile() {
        take("a");
        Scene target = target("a");
        assertThat(target.run(Duration.ofMinutes(1)).authority().epoch())
                .as("before the grant")
                .isZero();
        begin(target);
        source.attachTo = null;
        source.deleting = true;
        delete("a");

        assertThat(source.plan.released()).isFalse();
        assertThat(source.authority.lineage().grants().getFirst().nodes())
                .containsExactlyInAnyOrderElementsOf(target.memberNodes());
        assertThat(source.family.held).containsOnlyKeys(1L);
        assertThat(target.settle().phase()).isEqualTo(Phase.PENDING);
        assertThat(target.notice(ConditionType.READY).message()).contains("40% done");
        assertThat(target.authority.attachment()).isNull();
        assertThat(target.authority.lineage().origin().nodes()).containsExactly("n1", "n2", "n3");

        target.family.filled = true;
        assertThat(target.run(Duration.ofMinutes(1)).attachmentServing()).isTrue();
        assertThat(source.plan().released()).isTrue();
    }

    @Test
    void aRestoreThatStandsStillSaysWhy() {
        Scene target = target(null);
        target.family.standstill = "no node of the source is within reach";
        begin(target);

        assertThat(target.run(Duration.ofMinutes(1)).phase()).isEqualTo(Phase.PENDING);
        assertThat(target.notice(ConditionType.READY).reason()).isEqualTo(Reason.RESTORE_STALLED);
        assertThat(target.notice(ConditionType.READY).message()).contains("40% done", target.family.standstill);
    }

    /// Its last report is from the start of the epoch, so only a new one shows how much it holds.
    @ParameterizedTest
    @CsvSource({"0, HEALTHY", "1, UNAVAILABLE"})
    void aFollowerIsSalvagedOnlyIfItHoldsAllOfTheSource(long lackedRecords, Phase phase) {
        Scene target = target(null);
        target.attachTo = null;
        begin(target);
        target.family.filled = true;
        long epoch = target.run(Duration.ofMinutes(1)).authority().epoch();
        List<String> others = new ArrayList<>(target.memberNodes());
        String survivor = others.remove(others.getFirst().equals(target.primaryNode()) ? 1 : 0);
        target.lose(others.toArray(String[]::new));
        target.settle();

        target.salvage = new SalvageOrder(target.on(survivor).replica(), epoch);
        assertThat(target.plan().authority().retired()).isEmpty();
        target.store(survivor).position = new Position(epoch, Family.FILLED_LSN - lackedRecords);
        target.replicas = 1;

        assertThat(target.settle().phase()).isEqualTo(phase);
        assertThat(target.authority.retired()).hasSize(lackedRecords == 0 ? 2 : 0);
    }

    @Test
    void aCloneHasAHiddenSnapshotForAsLongAsItFills() {
        Scene target = target(null);
        begin(target);
        assertThat(source.authority.lineage().in(State.TAKEN)).singleElement().matches(Snapshot::hidden);
        assertThat(target.authority.lineage().origin().snapshot()).isEqualTo(1);

        target.family.filled = true;
        target.settle();
        source.settle();
        assertThat(source.family.held).isEmpty();
        assertThat(source.authority.lineage().grants()).isEmpty();
    }

    @Test
    void aCloneThatHasBegunNeverGoesOnFromAnotherSnapshot() {
        Scene target = target(null);
        begin(target);
        source.family.readers.clear();
        source.settle();
        begin(target);

        assertThat(source.family.held).isEmpty();
        assertThat(target.notice(ConditionType.READY).reason()).isEqualTo(Reason.SOURCE_MISSING);
    }

    @Test
    void aCloneWaitsIfItsSourceOutgrewItBeforeTheSnapshot() {
        Scene target = target(null);
        target.settle();
        source.sizeBytes = 2 * GIB;
        source.settle();
        begin(target);
        assertThat(target.authority.epoch()).isZero();
        assertThat(target.notice(ConditionType.READY).reason()).isEqualTo(Reason.SMALLER_THAN_SOURCE);

        target.sizeBytes = 2 * GIB;
        assertThat(target.settle().authority().epoch()).isPositive();
    }

    @Test
    void aReplicaWhoseNodeIsGoneDoesNotHoldUpAnExpansion() {
        source.kill("n3");
        source.nodes.remove("n3");
        source.sizeBytes = 2 * GIB;

        assertThat(source.settle().authority().spec().sizeBytes()).isEqualTo(2 * GIB);
    }
}
