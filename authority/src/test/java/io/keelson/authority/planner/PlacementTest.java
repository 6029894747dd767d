package io.keelson.authority.planner;

import static io.keelson.authority.planner.Scene.GIB;
import static io.keelson.authority.planner.Scene.disk;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.NodeFacts.DiskFacts;
import io.keelson.authority.plan.NodeFacts.KeptStore;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Plan.Condition;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.Plan.Phase;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class PlacementTest {
    @Test
    void aNewVolumeServesFromTheAttachedNodeAfterOneElection() {
        var scene = new Scene(4);
        scene.attachTo = "n4";

        Plan plan = scene.settle();

        assertThat(scene.voterNodes()).containsExactly("n4", "n1", "n2");
        assertThat(scene.primaryNode()).isEqualTo("n4");
        assertThat(scene.authority.epoch()).isEqualTo(1);
        assertThat(plan.conditions()).allMatch(Condition::holds);
        assertThat(plan.attachmentServing()).isTrue();
    }

    @Test
    void anIdleVolumesPlanNeverChanges() {
        var scene = Scene.healthy(4, 3);
        Plan before = scene.plan();

        scene.pass(Duration.ofDays(400));

        assertThat(scene.plan()).isEqualTo(before);
        assertThat(before.events()).isEmpty();
        assertThat(before.lookAgainIn()).isNull();
    }

    @Test
    void zonesComeBeforeFreeSpaceAndFreeSpacePicksTheDisk() {
        var scene = new Scene(0);
        scene.replicas = 2;
        scene.node("n1", "east", disk("d", 500 * GIB));
        scene.node("n2", "east", disk("small", 10 * GIB), disk("large", 900 * GIB));
        scene.node("n3", "west", disk("d", 10 * GIB));

        scene.settle();

        assertThat(scene.memberNodes()).containsExactly("n2", "n3");
        assertThat(scene.on("n2").disk()).isEqualTo("large");
    }

    @Test
    void aVolumeWaitsForMinReplicasNodesThenServesDegradedAndGrows() {
        var scene = new Scene(1);
        assertThat(scene.settle().phase()).isEqualTo(Phase.PENDING);
        assertThat(scene.notice(ConditionType.READY).reason()).isEqualTo(Reason.TOO_FEW_NODES);
        assertThat(scene.memberNodes()).isEmpty();

        scene.node("n2", "", disk("d", 9 * GIB));
        assertThat(scene.settle().phase()).isEqualTo(Phase.DEGRADED);
        assertThat(scene.notice(ConditionType.PLACED).message()).contains("Only 2 of 3");

        scene.node("n3", "", disk("d", 9 * GIB));
        assertThat(scene.settle().phase()).isEqualTo(Phase.HEALTHY);
        assertThat(scene.plan.condition(ConditionType.PLACED).holds()).isTrue();
    }

    @Test
    void aNodeThatNeverAnswersIsFirstLeftOutAndThenReplaced() {
        var scene = new Scene(4);
        scene.kill("n2");

        assertThat(scene.run(Duration.ofSeconds(9)).phase()).isEqualTo(Phase.PENDING);
        assertThat(scene.run(Duration.ofSeconds(2)).phase()).isEqualTo(Phase.DEGRADED);
        assertThat(scene.run(Duration.ofMinutes(2)).phase()).isEqualTo(Phase.HEALTHY);
        assertThat(scene.voterNodes()).containsExactly("n1", "n3", "n4");
    }

    @Test
    void aDiskThatIsOutOfUseIsNotBlamedOnTheOvercommitLimit() {
        var scene = new Scene(0);
        scene.replicas = 1;
        scene.node("n1", "", disk("missing", 0));
        scene.settle();
        assertThat(scene.notice(ConditionType.PLACED).message())
                .contains("each disk of n1 that could take a replica is missing", "kubectl describe knode n1")
                .doesNotContain("overcommit");

        scene.node("n1", "", new DiskFacts("failed", List.of(), 100 * GIB, 0, 0, List.of()));
        scene.settle();
        assertThat(scene.notice(ConditionType.PLACED).message())
                .contains("each disk of n1 that could take a replica is full, has failed or hangs")
                .doesNotContain("overcommit");

        scene.node("n1", "", disk("missing", 0), disk("small", GIB / 4));
        scene.settle();
        assertThat(scene.notice(ConditionType.PLACED).message()).contains("overcommit");
    }

    @Test
    void theOvercommitLimitIsExactAndNamesAKeptStoreThatIsInTheWay() {
        var scene = new Scene(0);
        scene.replicas = 1;
        scene.sizeBytes = 5 * GIB;
        var kept = List.of(new KeptStore("other", "other-old", 4096));
        scene.node("n1", "", new DiskFacts("d", List.of(), 10 * GIB, 8 * GIB, 15 * GIB, kept));

        scene.settle();
        assertThat(scene.notice(ConditionType.PLACED).reason()).isEqualTo(Reason.TOO_LITTLE_SPACE);
        assertThat(scene.notice(ConditionType.PLACED).message()).contains("5Gi", "200%", "Replica other-old");

        scene.node("n1", "", new DiskFacts("d", List.of(), 10 * GIB, 8 * GIB, 15 * GIB, List.of()));
        assertThat(scene.settle().phase()).isEqualTo(Phase.HEALTHY);
    }

    @Test
    void theSizeIsRoundedUpAndGrowsOnlyWhereItFits() {
        var scene = Scene.healthy(3, 3);
        scene.sizeBytes = 2 * GIB + 1;
        assertThat(scene.settle().authority().spec().sizeBytes()).isEqualTo(2 * GIB + 4096);
        Authority granted = scene.authority;

        scene.sizeBytes = 1000 * GIB;
        assertThat(scene.settle().authority()).isEqualTo(granted);
        assertThat(scene.notice(ConditionType.ACCEPTED).reason()).isEqualTo(Reason.TOO_LITTLE_SPACE);

        scene.sizeBytes = GIB;
        assertThat(scene.settle().authority()).isEqualTo(granted);
        assertThat(scene.notice(ConditionType.ACCEPTED).message()).contains("cannot shrink");
    }

    @Test
    void aSpecOutsideTheLimitsCreatesNothing() {
        List<Consumer<Scene>> mistakes = List.of(
                scene -> scene.sizeBytes = 0,
                scene -> scene.sizeBytes = (16L << 40) + 1,
                scene -> scene.sizeBytes = Long.MAX_VALUE,
                scene -> scene.replicas = 0,
                scene -> scene.minReplicas = 0,
                scene -> scene.minReplicas = 4);
        for (Consumer<Scene> mistake : mistakes) {
            var scene = new Scene(4);
            mistake.accept(scene);

            assertThat(scene.settle().authority()).isNull();
            assertThat(scene.notice(ConditionType.READY).reason()).isEqualTo(Reason.INVALID_SPEC);
        }
    }

    @Test
    void theVersionRisesWithTheLastAgentAndThenShutsOlderOnesOut() {
        var scene = Scene.healthy(3, 3);
        scene.supports("n1", 3);
        scene.supports("n2", 3);
        assertThat(scene.settle().authority().protocolVersion()).isEqualTo(2);

        long epoch = scene.settle().authority().epoch();
        scene.supports("n3", 3);
        assertThat(scene.settle().authority().protocolVersion()).isEqualTo(3);
        assertThat(scene.settle().authority().epoch()).isEqualTo(epoch + 1);

        scene.node("old", "", disk("d", 9 * GIB));
        scene.replicas = 4;
        assertThat(scene.settle().authority().protocolVersion()).isEqualTo(3);
        assertThat(scene.memberNodes()).doesNotContain("old");
    }

    @Test
    void aNewVolumeStartsAtTheOldestVersionAndShunsAnOlderAgent() {
        var scene = new Scene(4);
        scene.supports("n1", 1);
        scene.attachTo = "n1";

        assertThat(scene.plan().authority().protocolVersion()).isEqualTo(2);
        assertThat(scene.memberNodes()).containsExactlyInAnyOrder("n2", "n3", "n4");
        assertThat(scene.notice(ConditionType.ATTACHED).reason()).isEqualTo(Reason.UNUSABLE_NODE);
    }

    @Test
    void aStoredVersionOneRisesInANewEpochThoughNodesAreGoneOrUnknown() {
        var scene = Scene.healthy(5, 3);
        Authority old = scene.authority;
        scene.authority = new Authority(
                old.format(),
                old.clusterId(),
                old.volumeId(),
                old.volumeName(),
                old.revision(),
                old.spec(),
                old.epoch(),
                old.primary(),
                old.members(),
                old.voters(),
                old.membershipVersion(),
                old.minReplicas(),
                old.attachment(),
                old.retired(),
                1,
                old.memory(),
                old.lineage());
        scene.supports("n5", 1);
        scene.lose("n5", "n3");
        scene.nodes.remove("n3");

        assertThat(scene.plan().events()).extracting(Notice::reason).containsExactly(Reason.VERSION_RAISED);
        assertThat(scene.authority.protocolVersion()).isEqualTo(2);
        assertThat(scene.authority.epoch()).isEqualTo(old.epoch() + 1);
    }

    @Test
    void deletionWaitsForTheDetachmentAndCannotBeUndoneByAttaching() {
        var scene = Scene.healthy(3, 3);
        scene.deleting = true;
        assertThat(scene.settle().destroy()).isEmpty();
        assertThat(scene.notice(ConditionType.ACCEPTED).reason()).isEqualTo(Reason.STILL_ATTACHED);

        scene.attachTo = null;
        assertThat(scene.settle().destroy()).containsExactlyElementsOf(scene.authority.voters());

        scene.attachTo = "n1";
        assertThat(scene.settle().released()).isTrue();
    }
}
