package io.keelson.authority.planner;

import static io.keelson.authority.planner.Scene.GIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Retirement;
import io.keelson.authority.PeerState;
import io.keelson.authority.Reason;
import io.keelson.authority.StoreState;
import io.keelson.authority.plan.NodeFacts.DiskFacts;
import io.keelson.authority.plan.NodeFacts.KeptStore;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.Plan.Phase;
import io.keelson.authority.plan.Plan.ReplicaPhase;
import io.keelson.authority.plan.VolumeRequest.ReplicaRequest;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReplacementTest {
    private final Scene scene = Scene.healthy(4, 3);

    private static ReplicaRequest named(String identity) {
        return new ReplicaRequest(true, false, identity, false, null);
    }

    @Test
    void aPlannedMoveKeepsTheOldVoterUntilTheSwapAndThenKeepsItsStore() {
        scene.newStoreProgress = PeerState.REBUILDING;
        String old = scene.ask("n2", named("fresh"));
        assertThat(scene.settle().phase()).isEqualTo(Phase.HEALTHY);
        assertThat(scene.voterNodes()).containsExactly("n1", "n2", "n3");

        scene.requests.put(old, named("second-thought"));
        scene.store("n4").progress = PeerState.IN_SYNC;
        assertThat(scene.settle().destroy()).isEmpty();
        assertThat(scene.voterNodes()).containsExactly("n1", "n3", "n4");
        assertThat(scene.authority.retired())
                .containsExactly(new Retirement(old, "fresh", "Requested", "2030-01-01T00:01:00Z"));
    }

    @Test
    void aLeavingPrimaryHandsOverOnlyWhenItsReplacementIsReady() {
        scene.newStoreProgress = PeerState.REBUILDING;
        scene.ask("n1", ReplicaRequest.REPLACE);
        assertThat(scene.run(Duration.ofMinutes(1)).authority().epoch()).isEqualTo(1);

        scene.store("n4").progress = PeerState.IN_SYNC;
        assertThat(scene.run(Duration.ofMinutes(1)).authority().epoch()).isEqualTo(2);
        assertThat(scene.memberNodes()).containsExactly("n2", "n3", "n4");
    }

    @Test
    void aDeletedStoreGoesOnlyOnceItsReplacementVotes() {
        scene.newStoreProgress = PeerState.REBUILDING;
        scene.kill("n2");
        String old = scene.ask("n2", ReplicaRequest.DELETE);
        assertThat(scene.settle().replicas()).containsEntry(old, ReplicaPhase.RETIRED);
        assertThat(scene.requests).containsKey(old);

        scene.store("n4").progress = PeerState.IN_SYNC;
        scene.settle();
        assertThat(scene.requests).doesNotContainKey(old);
    }

    @Test
    void deletingEveryReplicaReplacesThemWithoutLosingRedundancy() {
        List<String> old = scene.authority.voters();
        old.forEach(replica -> scene.requests.put(replica, ReplicaRequest.DELETE));
        scene.history.clear();

        assertThat(scene.run(Duration.ofMinutes(1)).phase()).isEqualTo(Phase.HEALTHY);
        assertThat(scene.authority.voters()).doesNotContainAnyElementsOf(old);
        assertThat(scene.history).allMatch(authority -> authority.voters().size() == 3);
        assertThat(scene.requests).isEmpty();
    }

    @Test
    void aMoveOfThePrimaryFinishesAlthoughReplicasDropsToOne() {
        scene.newStoreProgress = PeerState.REBUILDING;
        String old = scene.ask("n1", ReplicaRequest.REPLACE);
        scene.settle();
        scene.replicas = 1;
        scene.store("n4").progress = PeerState.IN_SYNC;

        assertThat(scene.run(Duration.ofMinutes(1)).replicas()).containsEntry(old, ReplicaPhase.RETIRED);
        assertThat(scene.memberNodes()).hasSize(1);
    }

    @Test
    void theLastGoodCopyIsNotReplaced() {
        scene.kill("n2", "n3");
        Authority before = scene.settle().authority();
        String last = scene.ask("n1", ReplicaRequest.DELETE);

        assertThat(scene.settle().refusals().get(last).reason()).isEqualTo(Reason.LAST_GOOD_COPY);
        assertThat(scene.authority).isEqualTo(before);
    }

    @Test
    void aBadIdentityOrNodeChangesNothing() {
        String retired = scene.ask("n3", ReplicaRequest.REPLACE);
        Authority before = scene.settle().authority();
        Stream<ReplicaRequest> names = Stream.of(
                        "",
                        "Capital",
                        "two words",
                        "a..b",
                        "-a",
                        "é",
                        "a".repeat(254),
                        retired,
                        scene.on("n1").replica())
                .map(ReplacementTest::named);
        Stream<ReplicaRequest> others = Stream.of(
                new ReplicaRequest(true, false, "taken", true, null),
                new ReplicaRequest(true, false, null, false, "nowhere"),
                new ReplicaRequest(true, false, null, false, "n1"),
                new ReplicaRequest(true, false, null, false, "n2"));

        Stream.concat(names, others).forEach(request -> {
            String old = scene.ask("n2", request);
            assertThat(scene.settle().refusals()).as("%s", request).containsKey(old);
            assertThat(scene.authority).isEqualTo(before);
        });
    }

    @Test
    void theRecordStaysBoundedAndNoIdentityReturns() {
        String generated = scene.ask("n2", named("chosen"));
        scene.settle();
        scene.requests.clear();
        String kept = scene.ask("n3", ReplicaRequest.REPLACE);
        for (int round = 0; round < 40; round++) {
            scene.settle();
            scene.requests.put(scene.authority.members().get(1).replica(), ReplicaRequest.DELETE);
        }
        scene.settle();

        assertThat(scene.authority.retired())
                .extracting(Retirement::replica)
                .hasSize(16 + 1)
                .contains(kept)
                .doesNotContain("chosen", generated);
        for (String used : List.of("chosen", generated)) {
            String old = scene.ask("n1", named(used));
            assertThat(scene.settle().refusals().get(old).reason()).isEqualTo(Reason.INVALID_IDENTITY);
        }
    }

    @Test
    void aLostStoreIsReplacedAtOnceEvenWithNoSpareNode() {
        var full = Scene.healthy(3, 3);
        full.minReplicas = 3;
        full.settle();
        full.store("n2").state = StoreState.LOST;

        assertThat(full.settle().phase()).isEqualTo(Phase.HEALTHY);
        assertThat(full.authority.retired()).extracting(Retirement::reason).containsExactly("StoreLost");
    }

    @Test
    void aNodeWithAKeptStoreIsTheLastChoice() {
        var kept = List.of(new KeptStore(scene.authority.volumeId(), "old", 1));
        scene.node("n0", "", new DiskFacts("d", List.of(), 900 * GIB, 900 * GIB, 0, kept));
        scene.replicas = 5;

        scene.settle();

        assertThat(scene.memberNodes()).endsWith("n4", "n0");
    }

    @Test
    void aGoneNodeIsReplacedAfterTheTimeout() {
        scene.lose("n2");
        assertThat(scene.run(Duration.ofMinutes(9)).phase()).isEqualTo(Phase.DEGRADED);
        assertThat(scene.run(Duration.ofMinutes(1)).phase()).isEqualTo(Phase.HEALTHY);
        assertThat(scene.authority.retired()).extracting(Retirement::reason).containsExactly("NodeGone");
    }

    @Test
    void aGoneNodeKeepsItsReplicaWithNowhereToGoOrWhileMostNodesAreDown() {
        var full = Scene.healthy(3, 3);
        full.lose("n2");
        assertThat(full.run(Duration.ofHours(1)).authority().members()).noneMatch(Member::leaving);
        assertThat(full.notice(ConditionType.PLACED).reason()).isEqualTo(Reason.TOO_FEW_NODES);

        var wide = Scene.healthy(7, 3);
        wide.lose("n2", "n5", "n6", "n7");
        assertThat(wide.run(Duration.ofHours(1)).authority().retired()).isEmpty();
        assertThat(wide.notice(ConditionType.PLACED).message()).contains("most nodes are down");
    }

    @Test
    void aStoreThatWillNotOpenIsReplacedOnceOnly() {
        scene.store("n2").state = StoreState.OPENING;
        scene.kill("n4");
        assertThat(scene.run(Duration.ofSeconds(119)).authority().retired()).isEmpty();

        scene.run(Duration.ofHours(5));

        assertThat(scene.authority.retired()).extracting(Retirement::reason).containsExactly("OpenTimeout");
        assertThat(scene.notice(ConditionType.PLACED).reason()).isEqualTo(Reason.REPLACEMENT_HELD);
    }

    @Test
    void aHeldLockOrNewerMarkerIsNoGroundForReplacement() {
        scene.store("n2").state = StoreState.BLOCKED;

        assertThat(scene.run(Duration.ofDays(1)).replicas())
                .containsEntry(scene.on("n2").replica(), ReplicaPhase.FAILED);
        assertThat(scene.memberNodes()).containsExactly("n1", "n2", "n3");
    }

    @Test
    void theReplacementOfAReplacementTakesTheFirstOnesPlace() {
        scene.newStoreProgress = PeerState.REBUILDING;
        String old = scene.ask("n2", named("first"));
        scene.settle();
        scene.newStoreProgress = PeerState.IN_SYNC;
        scene.store("n4").state = StoreState.LOST;

        scene.settle();

        assertThat(scene.voterNodes()).containsExactly("n1", "n3", "n4");
        assertThat(scene.authority.replacements(old))
                .containsExactly("first", scene.on("n4").replica());
    }
}
