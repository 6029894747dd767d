package io.keelson.authority.planner;

import static io.keelson.authority.planner.Scene.GIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Retirement;
import io.keelson.authority.PeerState;
import io.keelson.authority.maintenance.EvacuationProgress;
import io.keelson.authority.maintenance.EvacuationProgress.Phase;
import io.keelson.authority.plan.NodeOrders;
import io.keelson.authority.plan.NodeOrders.Use;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.VolumeRequest.ReplicaRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class EvacuationTest {
    private static void order(Scene scene, String node, Use use) {
        order(scene, node, use, Map.of());
    }

    private static void order(Scene scene, String node, Use use, Map<String, Use> disks) {
        List<String> moving = scene.orders.getOrDefault(node, NodeOrders.NONE).moving();
        scene.orders.put(node, new NodeOrders(use, disks, moving, false, false));
    }

    /// One round of the operator, over volumes that share the first one's orders.
    private static Optional<EvacuationProgress> round(String node, List<Scene> scenes) {
        NodeOrders before = scenes.getFirst().orders.get(node);
        for (Scene scene : scenes) {
            scene.orders.put(node, before);
            scene.run(Duration.ofMinutes(1));
        }
        Optional<EvacuationProgress> progress = EvacuationProgress.of(
                node, before, scenes.stream().map(Scene::summary).toList());
        List<String> moving = progress.map(EvacuationProgress::moving).orElse(List.of());
        scenes.getFirst().orders.put(node, new NodeOrders(before.node(), before.disks(), moving, false, false));
        return progress;
    }

    private static EvacuationProgress rounds(Scene scene, String node) {
        round(node, List.of(scene));
        return round(node, List.of(scene)).orElseThrow();
    }

    private static List<String> reasons(Scene scene) {
        return scene.authority.retired().stream().map(Retirement::reason).toList();
    }

    @Property(seed = "1", tries = 20)
    void oneSpareNodeIsEnoughAndNoVoterIsEverMissing(
            @ForAll @IntRange(min = 1, max = 5) int replicas, @ForAll boolean primary) {
        var scene = Scene.healthy(replicas + 1, replicas);
        String node = primary ? "n1" : "n" + replicas;
        scene.history.clear();
        order(scene, node, Use.EVACUATE);

        assertThat(rounds(scene, node).phase()).isEqualTo(Phase.DONE);
        assertThat(scene.voterNodes()).hasSize(replicas).doesNotContain(node);
        assertThat(scene.history).allMatch(authority -> authority.voters().size() >= replicas);
        assertThat(reasons(scene)).containsExactly("Evacuated");
    }

    @Property(seed = "2", tries = 6)
    void aDiskIsEvacuatedToAnotherOfItsNode(@ForAll @IntRange(min = 1, max = 3) int replicas) {
        var scene = Scene.healthy(replicas, replicas);
        scene.node("n1", "", Scene.disk("d", 100 * GIB), Scene.disk("other", 50 * GIB));
        order(scene, "n1", Use.OPEN, Map.of("d", Use.EVACUATE));

        assertThat(rounds(scene, "n1").phase()).isEqualTo(Phase.DONE);
        assertThat(scene.on("n1").disk()).isEqualTo("other");
        assertThat(scene.plan.phase()).isEqualTo(Plan.Phase.HEALTHY);
    }

    @Test
    void anOnlyReplicaThatMovesWithinItsNodeDoesNotRaiseMinReplicas() {
        var scene = Scene.healthy(1, 1);
        scene.replicas = 3;
        scene.node("n1", "", Scene.disk("d", 100 * GIB), Scene.disk("other", 50 * GIB));
        order(scene, "n1", Use.OPEN, Map.of("d", Use.EVACUATE));

        assertThat(rounds(scene, "n1").phase()).isEqualTo(Phase.DONE);
        assertThat(scene.authority.spec().minReplicas()).isEqualTo(2);
        assertThat(scene.history).allMatch(authority -> authority.minReplicas() == 1);
    }

    @Property(seed = "3", tries = 6)
    void undoingKeepsTheOldReplicaAndRetiresTheUnfinishedOne(@ForAll @IntRange(min = 1, max = 3) int replicas) {
        var scene = Scene.healthy(4, replicas);
        List<Member> before = scene.authority.members();
        scene.newStoreProgress = PeerState.REBUILDING;
        order(scene, "n1", Use.EVACUATE);
        assertThat(rounds(scene, "n1").phase()).isEqualTo(Phase.MOVING);
        assertThat(scene.authority.members()).hasSize(replicas + 1);

        order(scene, "n1", Use.OPEN);

        assertThat(round("n1", List.of(scene))).isEmpty();
        assertThat(scene.authority.members()).isEqualTo(before);
        assertThat(reasons(scene)).containsExactly("EvacuationUndone");
    }

    @Test
    void undoingLeavesAloneAMoveThatWasAlsoRequested() {
        var scene = Scene.healthy(4, 3);
        scene.newStoreProgress = PeerState.REBUILDING;
        order(scene, "n2", Use.EVACUATE);
        rounds(scene, "n2");
        scene.ask("n2", ReplicaRequest.REPLACE);

        order(scene, "n2", Use.OPEN);

        assertThat(rounds(scene, "n2").remaining()).isOne();
        assertThat(scene.on("n2").leaving()).isTrue();
    }

    @Test
    void aClosedNodeKeepsItsReplicaAndGetsNoOther() {
        var scene = Scene.healthy(4, 3);
        order(scene, "n1", Use.CLOSED);
        order(scene, "n4", Use.OPEN, Map.of("d", Use.CLOSED));
        scene.replicas = 4;

        assertThat(round("n1", List.of(scene))).isEmpty();
        assertThat(scene.memberNodes()).containsExactly("n1", "n2", "n3");
        assertThat(scene.notice(ConditionType.PLACED).message()).contains("n4 is closed");
    }

    @Test
    void itSaysWhyItCannotAndGoesOnWhenItCan() {
        var scene = Scene.healthy(3, 3);
        order(scene, "n2", Use.EVACUATE);
        assertBlocked(scene, "needs a running node of its own");

        scene.node("n4", "", Scene.disk("d", GIB / 4));
        assertBlocked(scene, "no disk of n4 has room");

        scene.node("n4", "", Scene.disk("d", 100 * GIB));
        scene.lose("n3");
        assertBlocked(scene, "on n3 is down");

        scene.restart("n3");
        assertThat(rounds(scene, "n2").phase()).isEqualTo(Phase.DONE);
    }

    private static void assertBlocked(Scene scene, String why) {
        EvacuationProgress progress = rounds(scene, "n2");
        assertThat(progress.phase()).isEqualTo(Phase.BLOCKED);
        assertThat(progress.message()).contains(why);
        assertThat(scene.authority.members()).noneMatch(Member::leaving);
    }

    @Test
    void aDeadNodeIsEvacuatedOnlyOnceTheNewReplicaVotes() {
        var scene = Scene.healthy(4, 3);
        scene.newStoreProgress = PeerState.REBUILDING;
        scene.lose("n2");
        order(scene, "n2", Use.EVACUATE);
        assertThat(rounds(scene, "n2").phase()).isEqualTo(Phase.MOVING);
        assertThat(scene.memberNodes()).doesNotContain("n2");

        scene.store("n4").progress = PeerState.IN_SYNC;

        assertThat(rounds(scene, "n2").phase()).isEqualTo(Phase.DONE);
    }

    @Test
    void onlyFourMoveAtOnceAndThoseThatCannotMakeWay() {
        List<Scene> scenes = IntStream.range(0, 10)
                .mapToObj(number -> {
                    var scene = new Scene(number < 4 ? 3 : 4);
                    scene.name = "volume" + number;
                    scene.settle();
                    scene.newStoreProgress = PeerState.REBUILDING;
                    return scene;
                })
                .toList();
        order(scenes.getFirst(), "n2", Use.EVACUATE);

        IntStream.range(0, 3).forEach(_ -> round("n2", scenes));

        assertThat(scenes)
                .filteredOn(scene -> scene.on("n2").leaving())
                .extracting(scene -> scene.name)
                .containsExactly("volume4", "volume5", "volume6", "volume7");
    }

    /// [Invariants] checks every write on the way.
    @Property(seed = "4", tries = 200)
    void anyRunOfOrdersKeepsEveryCopyAndEndsAtRest(@ForAll long seed) {
        var random = new Random(seed);
        var scene = Scene.healthy(5, 1 + random.nextInt(3));
        scene.history.clear();
        scene.newStoreProgress = PeerState.REBUILDING;
        for (int step = 0; step < 40; step++) {
            String node = "n" + (1 + random.nextInt(5));
            order(scene, node, List.of(Use.values()).get(random.nextInt(3)));
            round(node, List.of(scene));
            if (random.nextInt(3) == 0) {
                scene.authority.members().forEach(member -> scene.store(member).progress = PeerState.IN_SYNC);
            }
        }
        scene.orders.clear();
        scene.authority.members().forEach(member -> scene.store(member).progress = PeerState.IN_SYNC);
        scene.newStoreProgress = PeerState.IN_SYNC;

        assertThat(scene.run(Duration.ofHours(1)).phase()).isEqualTo(Plan.Phase.HEALTHY);
        assertThat(scene.authority.members()).hasSize(scene.replicas).noneMatch(Member::leaving);
        assertThat(scene.history).allMatch(authority -> authority.voters().size() >= scene.replicas);
    }
}
