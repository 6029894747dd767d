package io.keelson.authority.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Retirement;
import io.keelson.authority.PeerState;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.Plan.Phase;
import io.keelson.authority.plan.VolumeRequest.ReplicaRequest;
import java.util.List;
import org.junit.jupiter.api.Test;

class MembershipTest {
    private final Scene scene = Scene.healthy(5, 3);

    @Test
    void aProposalFromAnotherEpochOrVersionIsIgnored() {
        Authority before = scene.authority;
        List<String> two = before.voters().subList(0, 2);

        scene.propose(before.epoch() - 1, before.membershipVersion(), two);
        assertThat(scene.plan().authority()).isEqualTo(before);
        scene.propose(before.epoch(), before.membershipVersion() - 1, two);
        assertThat(scene.plan().authority()).isEqualTo(before);
        scene.propose(before.epoch(), before.membershipVersion(), two);
        assertThat(scene.plan().authority().voters()).isEqualTo(two);
    }

    @Test
    void anUnsoundSetIsRefusedByRaisingTheVersion() {
        String retired = scene.ask("n3", ReplicaRequest.REPLACE);
        scene.settle();
        scene.newStoreProgress = PeerState.REBUILDING;
        String leaving = scene.ask("n2", ReplicaRequest.REPLACE);
        scene.settle();
        String primary = scene.on("n1").replica();

        for (List<String> voters : List.of(
                List.of(primary, retired),
                List.of(leaving),
                List.of(primary, primary),
                List.of(primary, leaving, scene.on("n2").replacement()))) {
            Authority before = scene.authority;
            scene.propose(before.epoch(), before.membershipVersion(), voters);

            assertThat(scene.plan().authority().voters()).isEqualTo(before.voters());
            assertThat(scene.authority.membershipVersion()).isEqualTo(before.membershipVersion() + 1);
        }
    }

    @Test
    void newReplicasVoteOnlyOnceTheyAreInSyncAndMinReplicasRisesWithThem() {
        scene.newStoreProgress = PeerState.REBUILDING;
        scene.replicas = 5;
        scene.minReplicas = 4;
        assertThat(scene.settle().phase()).isEqualTo(Phase.DEGRADED);
        assertThat(scene.voterNodes()).hasSize(3);
        assertThat(scene.authority.minReplicas()).isEqualTo(2);

        scene.store("n4").progress = PeerState.IN_SYNC;
        assertThat(scene.settle().authority().minReplicas()).isEqualTo(4);
    }

    @Test
    void minReplicasRisesOnTheSameSetOnlyWhenThatStopsNoWrite() {
        scene.kill("n3");
        scene.minReplicas = 3;
        assertThat(scene.settle().authority().minReplicas()).isEqualTo(2);

        scene.restart("n3");
        assertThat(scene.settle().authority().minReplicas()).isEqualTo(3);
    }

    @Test
    void absentVotersGoOnlyToRegainAQuorumAndNeverBelowMinReplicas() {
        scene.kill("n2", "n3");
        assertThat(scene.settle().phase()).isEqualTo(Phase.UNAVAILABLE);
        assertThat(scene.voterNodes()).hasSize(3);
        assertThat(scene.notice(ConditionType.READY).reason()).isEqualTo(Reason.NO_WRITE_QUORUM);

        scene.minReplicas = 1;
        assertThat(scene.settle().phase()).isEqualTo(Phase.DEGRADED);
        assertThat(scene.voterNodes()).containsExactly("n1");

        scene.restart("n2");
        scene.restart("n3");
        assertThat(scene.settle().phase()).isEqualTo(Phase.HEALTHY);
        scene.kill("n3");
        scene.settle();
        assertThat(scene.voterNodes()).hasSize(3);
    }

    @Test
    void aVoterIsProposedOutToBeRebuiltEvenBelowMinReplicas() {
        scene.store("n2").progress = PeerState.REBUILDING;
        scene.kill("n3");
        assertThat(scene.settle().phase()).isEqualTo(Phase.UNAVAILABLE);
        assertThat(scene.voterNodes()).containsExactly("n1");

        scene.store("n2").progress = PeerState.IN_SYNC;
        assertThat(scene.settle().phase()).isEqualTo(Phase.DEGRADED);
        assertThat(scene.memberNodes()).hasSize(3);
    }

    @Test
    void loweringReplicasRetiresTheLeastUseful() {
        scene.kill("n2");
        scene.replicas = 2;
        assertThat(scene.settle().phase()).isEqualTo(Phase.HEALTHY);
        assertThat(scene.memberNodes()).containsExactly("n1", "n3");

        scene.replicas = 1;
        assertThat(scene.settle().destroy()).isEmpty();
        assertThat(scene.memberNodes()).containsExactly("n1");
        assertThat(scene.authority.retired()).extracting(Retirement::reason).containsExactly("Surplus", "Surplus");
    }
}
