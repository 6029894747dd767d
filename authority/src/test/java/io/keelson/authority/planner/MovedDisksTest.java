package io.keelson.authority.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.PeerState;
import io.keelson.authority.StoreState;
import io.keelson.authority.maintenance.Drains;
import io.keelson.authority.plan.Plan;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class MovedDisksTest {
    @Test
    void aNodeThatOnlyTheApiServerMissesKeepsItsReplica() {
        Scene scene = Scene.healthy(4, 3);
        scene.expire("n2");
        claim(scene, "n4", "n2");

        scene.settle();

        assertThat(scene.memberNodes()).containsExactly("n1", "n2", "n3");
    }

    @Test
    void aMoveWaitsForEveryAgentsUpgradeAndThenKeepsOlderOperatorsAway() {
        Scene scene = Scene.healthy(4, 3);
        scene.nodes.get("n1").authorityFormat = Authority.FORMAT_WITH_LINEAGE;
        scene.lose("n2");
        claim(scene, "n4", "n2");

        scene.settle();
        assertThat(scene.memberNodes()).containsExactly("n1", "n2", "n3");

        scene.nodes.get("n1").authorityFormat = Authority.FORMAT;
        scene.settle();
        assertThat(scene.memberNodes()).containsExactly("n1", "n4", "n3");
        assertThat(scene.authority.format()).isEqualTo(Authority.FORMAT_WITH_MOVES);
    }

    @Test
    void aStoreOnAnotherDiskIsNotFollowed() {
        Scene scene = Scene.healthy(3, 3);
        scene.node("n4", "", Scene.disk("other", 100 * Scene.GIB));
        scene.lose("n2");
        claim(scene, "n4", "n2");

        scene.settle();

        assertThat(scene.memberNodes()).containsExactly("n1", "n2", "n3");
    }

    @Test
    void aMoveWaitsIfItsElectionWouldStopAVolumeThatServes() {
        Scene scene = Scene.healthy(4, 3);
        scene.lose("n2");
        scene.expire("n3");
        claim(scene, "n4", "n2");
        long epoch = scene.authority.epoch();

        scene.settle();
        assertThat(scene.authority.epoch()).isEqualTo(epoch);

        scene.restart("n3");
        scene.settle();
        assertThat(scene.memberNodes()).containsExactly("n1", "n4", "n3");
    }

    @Test
    void aReplicaDoesNotFollowItsDiskToTheNodeOfAnother() {
        Scene scene = Scene.healthy(4, 3);
        scene.lose("n2");
        claim(scene, "n3", "n2");

        scene.run(Duration.ofMinutes(1));

        assertThat(scene.voterNodes()).containsExactly("n1", "n2", "n3");
    }

    @Test
    void aStoreThatHasOnlyFailedIsNotGivenUpForAClone() {
        Scene scene = Scene.healthy(4, 3);
        scene.store("n2").state = StoreState.FAILED;
        scene.settle();
        claim(scene, "n4", "n2");

        scene.settle();

        assertThat(scene.memberNodes()).containsExactly("n1", "n2", "n3");
    }

    @Test
    void aStoreThatReportsNoPromiseIsNotGivenUpForAnOldClone() {
        Scene scene = Scene.healthy(4, 3);
        claim(scene, "n4", "n2");
        scene.settle();
        scene.store("n2").state = StoreState.FAILED;
        scene.settle();
        scene.lose("n2");

        scene.settle();

        assertThat(scene.memberNodes()).containsExactly("n1", "n2", "n3");
    }

    @Test
    void aDoubtfulVoterWaitsForALostOneWhoseDiskIsElsewhere() {
        Scene scene = Scene.healthy(4, 3);
        claim(scene, "n4", "n1");
        claim(scene, "n3", "n2");
        scene.lose("n1");
        scene.store("n2").state = StoreState.LOST;

        scene.settle();

        assertThat(scene.memberNodes()).containsExactly("n4", "n2", "n3");
        assertThat(scene.primaryNode()).isNull();
    }

    @Test
    void aVoterWhoseLostStoreReturnsBesideAMovedOneGetsANodeOfItsOwn() {
        Scene scene = Scene.healthy(5, 3);
        Scene.Store returning = moveBesideLostStore(scene, "n3", "n2");
        assertThat(scene.voterNodes()).containsExactly("n1", "n3", "n3");

        returning.state = StoreState.READY;
        scene.run(Duration.ofMinutes(1));

        assertThat(scene.voterNodes()).hasSize(3).doesNotHaveDuplicates();
    }

    @Test
    void aLearnerBesideAVoterWhoseLostStoreHasReturnedGetsANodeOfItsOwn() {
        Scene scene = Scene.healthy(5, 3);
        scene.newStoreProgress = PeerState.REBUILDING;
        scene.replicas = 4;
        scene.settle();
        Scene.Store learner = scene.store("n4");
        Scene.Store returning = moveBesideLostStore(scene, "n3", "n4");
        assertThat(scene.memberNodes()).containsExactly("n1", "n2", "n3", "n3");

        returning.state = StoreState.READY;
        learner.progress = PeerState.IN_SYNC;
        scene.newStoreProgress = PeerState.IN_SYNC;
        scene.run(Duration.ofMinutes(1));

        assertThat(scene.voterNodes()).containsExactly("n1", "n2", "n3", "n5");
    }

    @Test
    void twoVotersThatMustShareANodeCountAsOneForHealthAndForADrain() {
        Scene scene = Scene.healthy(3, 3);
        moveBesideLostStore(scene, "n3", "n2").state = StoreState.READY;
        scene.run(Duration.ofMinutes(1));
        assertThat(scene.voterNodes()).containsExactly("n1", "n3", "n3");

        var drains = new Drains(Set.of(), Map.of(), Set.of("n1", "n3"), List.of(scene.summary()), Map.of());

        assertThat(scene.summary().plan().phase()).isEqualTo(Plan.Phase.DEGRADED);
        assertThat(drains.judge("n1", false).phase()).isEqualTo(Drains.Phase.HELD);
    }

    /// The replica on `former` follows its disk to `node`. Returns the store that is lost there.
    private static Scene.Store moveBesideLostStore(Scene scene, String node, String former) {
        Scene.Store lost = scene.store(node);
        claim(scene, node, former);
        scene.lose(former);
        lost.state = StoreState.LOST;
        scene.answer();
        scene.plan();
        return lost;
    }

    /// `node` says that it has the store of the replica on `former`, with all its promises.
    private static void claim(Scene scene, String node, String former) {
        Authority now = scene.authority;
        String replica = scene.on(former).replica();
        scene.heldVolumes.put(
                node,
                new HeldVolumeReport(
                        node, now.volumeId(), now.revision(), null, List.of(replica), Map.of(replica, now.epoch())));
    }
}
