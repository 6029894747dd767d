package io.keelson.authority.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.authority.PeerState;
import io.keelson.authority.Position;
import io.keelson.authority.Reason;
import io.keelson.authority.StoreState;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.Plan.Phase;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ElectionTest {
    private final Scene scene = Scene.healthy(5, 3);

    @Test
    void oldReportsOfFailedStoresDeposePrimariesOnlyAtGrowingIntervals() {
        Scene scene = Scene.healthy(3, 3);
        List<Scene.Store> stores = Stream.of("n1", "n2", "n3").map(scene::store).toList();
        stores.forEach(store -> store.state = StoreState.FAILED);
        scene.settle();
        var old = Map.copyOf(scene.reports);
        stores.forEach(store -> {
            store.state = StoreState.READY;
            store.run++;
        });
        scene.run(Duration.ofMinutes(1));
        long epoch = scene.authority.epoch();

        // One operator's watch lags, and the other's does not.
        for (int turn = 0; turn < 10; turn++) {
            scene.reports.putAll(old);
            scene.plan();
            scene.settle();
        }

        assertThat(scene.authority.epoch()).isEqualTo(epoch + 1);
        assertThat(scene.primaryNode()).isNotNull();
    }

    @Test
    void aKilledPrimaryIsSucceededWithoutWaitingByTheVoterThatIsAhead() {
        scene.store("n3").position = new Position(1, 8);
        scene.store("n2").position = new Position(1, 7);
        scene.kill("n1");

        assertThat(scene.settle().phase()).isEqualTo(Phase.DEGRADED);
        assertThat(scene.primaryNode()).isEqualTo("n3");
        assertThat(scene.authority.epoch()).isEqualTo(2);
    }

    @Test
    void anElectionThatWasUnderWayWhenTheWatchBeganIsHeldAgainWhateverTheClocksSay() {
        scene.firstWatchedEpoch = 2;
        scene.kill("n1");

        assertThat(scene.settle().authority().epoch()).isEqualTo(3);
        assertThat(scene.authority.primary()).isNotNull();
    }

    @Test
    void oneComplainingReplicaUnseatsNobody() {
        scene.store("n2").cutOff = true;

        assertThat(scene.run(Duration.ofHours(1)).phase()).isEqualTo(Phase.DEGRADED);
        assertThat(scene.authority.epoch()).isEqualTo(1);
    }

    @Test
    void aPrimaryThatOnlyTheControlPlaneMissesKeepsServing() {
        scene.expire("n1", "n2");

        assertThat(scene.run(Duration.ofHours(1)).phase()).isEqualTo(Phase.HEALTHY);
        assertThat(scene.memberNodes()).containsExactly("n1", "n2", "n3");
        assertThat(scene.authority.epoch()).isEqualTo(1);
    }

    @Test
    void aRestartedPrimaryAndAttachmentGetOneNewEpoch() {
        scene.restart("n1");

        assertThat(scene.settle().authority().epoch()).isEqualTo(2);
        assertThat(scene.authority.primary().incarnation()).isEqualTo("run-1");
        assertThat(scene.authority.attachment().incarnation()).isEqualTo("run-1");
    }

    @Test
    void aFullPrimaryHandsOverOnlyWhereThatLetsWritesGoOn() {
        scene.store("n1").full = true;
        scene.store("n2").full = true;
        assertThat(scene.run(Duration.ofMinutes(1)).phase()).isEqualTo(Phase.DEGRADED);
        assertThat(scene.authority.epoch()).isEqualTo(1);
        assertThat(scene.notice(Plan.ConditionType.PLACED).message()).contains("writes wait");

        scene.store("n2").full = false;
        scene.run(Duration.ofHours(1));

        assertThat(scene.primaryNode()).isIn("n2", "n3");
        assertThat(scene.authority.epoch()).isEqualTo(2);
    }

    @Test
    void aPrimaryWhoseStoreFailsIsSucceeded() {
        scene.store("n1").state = StoreState.FAILED;

        scene.settle();

        assertThat(scene.primaryNode()).isIn("n2", "n3");
    }

    @Test
    void everyAttachmentHasItsOwnIdAndEpoch() {
        String first = scene.authority.attachment().id();
        scene.attachTo = "n4";
        assertThat(scene.settle().authority().epoch()).isEqualTo(2);
        scene.attachmentRun++;
        assertThat(scene.settle().authority().epoch()).isEqualTo(3);
        scene.attachTo = null;
        assertThat(scene.settle().authority().epoch()).isEqualTo(4);
        scene.attachTo = "n1";
        assertThat(scene.settle().authority().attachment().id()).isNotEqualTo(first);
    }

    @Test
    void anUnknownNodeLeavesTheAttachmentAlone() {
        Authority before = scene.authority;
        scene.attachTo = "typo";

        assertThat(scene.settle().authority()).isEqualTo(before);
        assertThat(scene.notice(ConditionType.ATTACHED).reason()).isEqualTo(Reason.UNKNOWN_NODE);
    }

    @Test
    void anAnswerToAnOlderEpochOrFromAnotherStoreDoesNotCount() {
        scene.kill("n1");
        scene.answer();
        scene.plan();
        scene.answer(scene.on("n2"));
        scene.pass(Duration.ofMinutes(1));
        assertThat(scene.plan().authority().primary()).as("n3 has not promised").isNull();

        scene.store("n3").id = "made-anew";
        assertThat(scene.settle().authority().primary()).isNull();
        assertThat(scene.notice(ConditionType.READY).message()).contains(" on n1", " on n3", "salvage");
    }

    @Test
    void aTornTailCountsOnlyWhenEveryVoterIsHeard() {
        scene.store("n2").torn = true;
        scene.store("n2").position = new Position(1, 5);
        scene.kill("n1");
        assertThat(scene.run(Duration.ofMinutes(1)).phase()).isEqualTo(Phase.UNAVAILABLE);
        assertThat(scene.primaryNode()).isNull();

        scene.store("n1").state = StoreState.LOST;
        scene.restart("n1");
        scene.settle();
        assertThat(scene.primaryNode()).isEqualTo("n2");
    }

    @Test
    void lostStoresNeverMakeUpAQuorum() {
        scene.store("n1").state = StoreState.LOST;
        scene.store("n2").state = StoreState.DAMAGED;

        scene.run(Duration.ofHours(1));

        assertThat(scene.primaryNode()).isNull();
        assertThat(scene.authority.retired()).isEmpty();
        assertThat(scene.notice(ConditionType.READY).reason()).isEqualTo(Reason.NO_FENCE_QUORUM);
    }

    @Test
    void thePreferredVoterIsWaitedForBriefly() {
        scene.attachTo = "n2";
        scene.kill("n2");
        assertThat(scene.settle().lookAgainIn()).isEqualTo(Duration.ofSeconds(1));
        assertThat(scene.primaryNode()).isNull();

        scene.run(Duration.ofSeconds(1));
        assertThat(scene.primaryNode()).isIn("n1", "n3");
    }

    @Test
    void thePrimaryReturnsToTheAttachedNodeOnceItIsInSync() {
        scene.kill("n1");
        scene.settle();
        scene.store("n1").position = new Position(-1, 0);
        scene.store("n1").progress = PeerState.CATCHING_UP;
        scene.restart("n1");
        scene.run(Duration.ofMinutes(1));
        assertThat(scene.primaryNode()).isNotEqualTo("n1");

        scene.store("n1").position = Position.START;
        scene.store("n1").progress = PeerState.IN_SYNC;
        scene.settle();
        assertThat(scene.primaryNode()).isEqualTo("n1");
    }

    @Test
    void aPromotionHoldsUntilTheAttachmentChanges() {
        scene.promoted = scene.on("n3").replica();
        scene.run(Duration.ofHours(1));
        assertThat(scene.primaryNode()).isEqualTo("n3");

        scene.attachTo = "n2";
        scene.run(Duration.ofHours(1));
        assertThat(scene.primaryNode()).isEqualTo("n2");
    }

    @Test
    void handoversToAVoterThatAlwaysLosesGrowRare() {
        scene.store("n1").position = new Position(1, 9);
        scene.store("n2").position = new Position(1, 9);
        scene.promoted = scene.on("n3").replica();

        scene.run(Duration.ofHours(1));

        assertThat(scene.authority.epoch()).isBetween(3L, 20L);
    }

    @Test
    void thePrimaryMovesToAVoterThatTheAttachmentReaches() {
        scene.attachTo = "n4";
        scene.settle();
        scene.hiddenFromAttachment.addAll(List.of("n1", "n3"));

        assertThat(scene.run(Duration.ofHours(1)).phase()).isEqualTo(Phase.HEALTHY);
        assertThat(scene.primaryNode()).isEqualTo("n2");
        assertThat(scene.authority.epoch()).isEqualTo(3);
    }

    @Test
    void anIsolatedAttachmentCausesNoElection() {
        scene.attachTo = "n4";
        scene.settle();
        scene.hiddenFromAttachment.addAll(List.of("n1", "n2", "n3"));

        assertThat(scene.run(Duration.ofHours(1)).authority().epoch()).isEqualTo(2);
    }

    @Test
    void electionsThatCannotHelpBackOff() {
        List.of("n1", "n2", "n3").forEach(node -> scene.store(node).cutOff = true);

        assertThat(scene.run(Duration.ofMinutes(5)).authority().epoch()).isBetween(3L, 20L);
    }

    @Test
    void ofTwoVotersThatAreCutApartTheAttachedOneGoesOn() {
        var pair = Scene.healthy(2, 2);
        pair.store("n2").cutOff = true;

        assertThat(pair.run(Duration.ofMinutes(1)).phase()).isEqualTo(Phase.DEGRADED);
        assertThat(pair.voterNodes()).containsExactly("n1");
    }
}
