package io.keelson.authority.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Ancestry;
import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Retirement;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.SalvageOrder;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.Plan.Phase;
import io.keelson.authority.plan.VolumeRequest.Recovery;
import io.keelson.authority.plan.VolumeRequest.ReplicaRequest;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/// A9, when the Volume is gone. The old cluster's nodes are `n1` and so on, and the new one's `m1` and so on.
class VolumeRecoveryTest {
    private static final long PLACEHOLDER_REVISION = 1;

    private Scene scene = Scene.healthy(4, 3);
    private Authority lost = scene.authority;

    @Test
    void withEveryVoterItComesBackAtOnceOnTheNodesThatHaveItsStores() {
        loseTheCluster();
        join("m1", lost, "n3");
        join("m2", lost, "n1");
        join("m3", lost, "n2");

        Authority recovered = recover();

        assertThat(recovered.volumeId()).isEqualTo(lost.volumeId());
        assertThat(recovered.epoch()).isGreaterThan(lost.epoch());
        assertThat(Ancestry.follows(recovered, lost)).isTrue();
        assertThat(recovered.voters()).isEqualTo(lost.voters());
        assertThat(scene.memberNodes()).containsExactly("m2", "m3", "m1");
        scene.heldVolumes.clear();
        assertThat(scene.run(Duration.ofSeconds(5)).phase()).isEqualTo(Phase.HEALTHY);
    }

    @Test
    void withNoStoreItIsNeverMadeEmpty() {
        loseTheCluster();
        List.of("m1", "m2", "m3").forEach(this::addNode);
        assertThat(scene.plan().authority()).isNull();
        assertThat(scene.notice(ConditionType.READY).reason()).isEqualTo(Reason.STORES_NOT_FOUND);

        join("m1", lost, "n1");
        scene.plan();
        scene.nodes.keySet().forEach(node -> answer(node, null, List.of()));
        assertThat(recover().members()).isEmpty();
        scene.recovery = null;
        assertThat(recover().members()).isEmpty();
    }

    @Test
    void everyRegisteredNodeMustAnswer() {
        loseTheCluster();
        List.of("n1", "n2", "n3").forEach(node -> join(node, lost, node));
        addNode("m4");

        assertStillLostAfterADay("m4");
        answer("m4", null, List.of());
        assertThat(recover().placeholder()).isFalse();
    }

    @Test
    void aMajorityWaitsAWhileForTheRestWhichIsTakenInEvenLater() {
        loseTheCluster();
        join("m1", lost, "n1");
        join("m2", lost, "n2");
        assertThat(recover().placeholder()).isTrue();

        scene.pass(Duration.ofSeconds(30));
        Authority recovered = recover();
        assertThat(scene.memberNodes()).containsExactly("m1", "m2", "n3");

        scene.heldVolumes.clear();
        join("m3", null, "n3");
        assertThat(scene.plan().authority().epoch()).isGreaterThan(recovered.epoch());
        assertThat(scene.memberNodes()).containsExactly("m1", "m2", "m3");
    }

    @Test
    void aNodeCannotClaimAStoreThatIsWhereItBelongs() {
        scene.recovery = new Recovery(lost.volumeId(), List.of("demo"));
        scene.reports.remove(scene.on("n3").replica());
        join("m1", null, "n3");

        assertThat(scene.plan().authority()).isEqualTo(lost);
    }

    @Test
    void aStoreThatHasServedSinceIsNotFollowedToWhatMayBeAnOldCopy() {
        scene.recovery = new Recovery(lost.volumeId(), List.of("demo"));
        scene.nodes.remove("n3");
        join("m1", null, "n3");

        scene.plan();
        assertThat(scene.memberNodes()).containsExactly("n1", "n2", "n3");
    }

    @Test
    void aLoneStoreIsNotTheVolumeUntilAPersonSalvagesIt() {
        String survivor = scene.on("n2").replica();
        ReplicaReport report = scene.reports.get(survivor);
        loseTheCluster();
        join("m2", lost, "n2");
        assertStillLostAfterADay("Only 1 of its 3");

        scene.reports.put(survivor, report);
        scene.salvage = new SalvageOrder(survivor, 0);

        assertThat(recover().voters()).containsExactly(survivor);
        assertThat(scene.memberNodes()).containsExactly("m2");
    }

    @Test
    void oneOfTwoVotersMayHaveBeenLeftBehindAlthoughItIsAFenceQuorum() {
        scene = Scene.healthy(2, 2);
        lost = scene.authority;
        scene.lose("n2");
        assertThat(scene.settle().authority().voters()).hasSize(1);
        loseTheCluster();
        join("m2", lost, "n2");

        assertStillLostAfterADay("Only 1 of its 2");
    }

    @Test
    void aRetiredStoreCountsForNothingAndStaysRetired() {
        Authority stale = lost;
        String old = scene.ask("n3", ReplicaRequest.REPLACE);
        lost = scene.settle().authority();
        loseTheCluster();
        addNode("m3");
        answer("m3", stale, List.of(old));
        join("m2", lost, "n2");
        assertStillLostAfterADay("Only 1 of its 3");

        join("m4", lost, "n4");
        Authority recovered = recover();

        assertThat(recovered.voters()).isEqualTo(lost.voters()).doesNotContain(old);
        assertThat(recovered.retired()).extracting(Retirement::replica).containsExactly(old);
    }

    @Test
    void aCopiedDiskIsRefused() {
        loseTheCluster();
        List.of("n1", "n2", "n3").forEach(node -> join(node, lost, node));
        join("copy", lost, "n1");

        assertStillLostAfterADay("is on copy and n1");
    }

    @Test
    void twoVolumesNeverShareTheStores() {
        loseTheCluster();
        List.of("n1", "n2", "n3").forEach(node -> join(node, lost, node));
        scene.recovery = new Recovery(lost.volumeId(), List.of("other"));
        assertThat(scene.plan().authority()).isNull();

        scene.recovery = new Recovery(lost.volumeId(), List.of());
        assertStillLostAfterADay("being recovered");
        scene.recovery = new Recovery(lost.volumeId(), List.of("demo", "other"));
        assertStillLostAfterADay("Volume other has the ID");
    }

    @Test
    void nothingIsRecoveredOverAVolume() {
        scene.recovery = new Recovery("another", List.of());

        assertThat(scene.settle().authority()).isEqualTo(lost);
        assertThat(scene.notice(ConditionType.ACCEPTED).reason()).isEqualTo(Reason.RECOVERY_REFUSED);
    }

    @Test
    void aVolumeThatHadNotBegunBeginsAfterwards() {
        scene = new Scene(3);
        lost = scene.plan().authority();
        loseTheCluster();
        List.of("n1", "n2", "n3").forEach(node -> join(node, lost, node));
        assertThat(recover().placeholder()).isFalse();

        scene.heldVolumes.clear();
        assertThat(scene.run(Duration.ofMinutes(1)).phase()).isEqualTo(Phase.HEALTHY);
    }

    private void loseTheCluster() {
        scene.authority = null;
        scene.attachTo = null;
        scene.nodes.clear();
        scene.dead.clear();
        scene.reports.clear();
        scene.requests.clear();
        scene.recovery = new Recovery(lost.volumeId(), List.of("demo"));
    }

    private void addNode(String node) {
        scene.node(node, "", Scene.disk("d", 100 * Scene.GIB));
    }

    /// The node has the disk that `oldNode` had.
    private void join(String node, Authority held, String oldNode) {
        addNode(node);
        answer(
                node,
                held,
                lost.members().stream()
                        .filter(member -> member.node().equals(oldNode))
                        .map(Member::replica)
                        .toList());
    }

    private void answer(String node, Authority held, List<String> replicas) {
        scene.heldVolumes.put(node, new HeldVolumeReport(node, lost.volumeId(), PLACEHOLDER_REVISION, held, replicas));
    }

    private Authority recover() {
        if (scene.authority == null) {
            assertThat(scene.plan().authority().placeholder()).isTrue();
        }
        return scene.plan().authority();
    }

    private void assertStillLostAfterADay(String words) {
        recover();
        scene.pass(Duration.ofDays(1));
        assertThat(recover().placeholder()).isTrue();
        assertThat(scene.notice(ConditionType.READY).message()).contains(words);
    }
}
