package io.keelson.authority.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.PeerState;
import io.keelson.authority.Quorums;
import io.keelson.authority.StoreState;
import io.keelson.authority.maintenance.Drains;
import io.keelson.authority.maintenance.Drains.Phase;
import io.keelson.authority.maintenance.Drains.Verdict;
import io.keelson.authority.maintenance.EvacuationProgress;
import io.keelson.authority.plan.NodeOrders;
import io.keelson.authority.plan.NodeOrders.Use;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Plan.ConditionType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class DrainsTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final Set<String> released = new HashSet<>();
    private final Set<String> comingBack = new HashSet<>();
    private Scene scene = claimed(6, 3);

    private static Scene claimed(int nodes, int replicas) {
        var scene = Scene.healthy(nodes, replicas);
        scene.claim = "shop/db";
        scene.settle();
        return scene;
    }

    private void order(String node, List<String> displaced, List<String> moving) {
        var drain = new NodeOrders.Drain(true, released.contains(node), comingBack.contains(node), displaced);
        scene.orders.put(node, new NodeOrders(Use.OPEN, Map.of(), moving, true, false, drain, null));
    }

    /// Begins the drains, and releases each node that may go. Nothing is moved.
    private Map<String, Verdict> drain(String... nodes) {
        List.of(nodes).forEach(node -> order(node, List.of(), List.of()));
        scene.run(MINUTE);
        var verdicts = new TreeMap<String, Verdict>();
        List.of(nodes).forEach(node -> verdicts.put(node, judge(node, false)));
        return verdicts;
    }

    private Verdict judge(String node, boolean patient) {
        var running = new HashSet<>(scene.nodes.keySet());
        running.removeAll(scene.dead);
        Verdict verdict =
                new Drains(released, scene.orders, running, List.of(scene.summary()), Map.of()).judge(node, patient);
        if (verdict.phase() == Phase.ALLOWED) {
            released.add(node);
        }
        return verdict;
    }

    /// Some rounds of the operator, with the moves that they order.
    private Verdict drainAndMove(String node) {
        Verdict verdict = drain(node).get(node);
        for (int round = 0; round < 4; round++) {
            List<String> moving = EvacuationProgress.of(node, scene.orders.get(node), List.of(scene.summary()))
                    .map(EvacuationProgress::moving)
                    .orElse(List.of());
            order(node, verdict.displaced(), moving);
            scene.run(MINUTE);
            verdict = judge(node, false);
        }
        return verdict;
    }

    private Phase phase(String node) {
        return drain(node).get(node).phase();
    }

    private void uncordon(String node) {
        released.remove(node);
        scene.orders.remove(node);
    }

    @Test
    void aDrainWaitsForTheLastNodeToBeUncordonedAndInSync() {
        assertThat(phase("n3")).isEqualTo(Phase.ALLOWED);
        assertThat(drain("n2").get("n2").message()).contains("claim shop/db", "n3 is drained");

        scene.lose("n3");
        uncordon("n3");
        assertThat(drain("n2").get("n2").message()).contains("on n3 is unreachable");

        scene.restart("n3");
        scene.store("n3").progress = PeerState.CATCHING_UP;
        assertThat(phase("n2")).isEqualTo(Phase.HELD);

        scene.store("n3").progress = PeerState.IN_SYNC;
        assertThat(phase("n2")).isEqualTo(Phase.ALLOWED);
    }

    @Test
    void ofTwoDrainsAtOnceOnePassesEvenIfThePodIsOnTheOther() {
        scene.attachTo = "n3";

        assertThat(drain("n2", "n3").values()).extracting(Verdict::phase).containsExactly(Phase.ALLOWED, Phase.HELD);
    }

    @Test
    void aDeadNodeIsHeldOnlyIfAVolumeNeedsItAndItMayNotComeBack() {
        scene.lose("n3");
        assertThat(drain("n3", "n4").values()).allMatch(verdict -> verdict.phase() == Phase.ALLOWED);

        scene.lose("n2");
        assertThat(drain("n2").get("n2").message()).contains("Start n2", Drains.COMING_BACK);

        comingBack.add("n2");
        assertThat(phase("n2")).isEqualTo(Phase.ALLOWED);
    }

    @Test
    void aRunningNodeIsNotTakenForDeadWhenItsReplicaIsOutOfReach() {
        scene.lose("n3");
        scene.store("n2").progress = PeerState.UNREACHABLE;

        assertThat(phase("n2")).isEqualTo(Phase.HELD);
    }

    @Test
    void aDeletedNodeCountsAsGoneWhileItsAgentStillRuns() {
        scene.orders.put("n3", new NodeOrders(NodeOrders.Use.OPEN, Map.of(), List.of(), true, true));

        assertThat(phase("n2")).isEqualTo(Phase.HELD);
    }

    @Test
    void anIdleVolumeHoldsADrainUntilItIsDeleted() {
        scene.lose("n3");
        scene.attachTo = null;
        scene.claim = null;
        assertThat(phase("n2")).isEqualTo(Phase.HELD);

        scene.deleting = true;
        assertThat(phase("n2")).isEqualTo(Phase.ALLOWED);
    }

    @Test
    void anOnlyCopyIsMovedOffFirstButNotToANodeThatIsDrained() {
        scene = claimed(2, 1);
        drain("n2");
        assertThat(drainAndMove("n1").message()).contains("Add or uncordon one", Drains.COMING_BACK);

        scene.cordon("n2");
        released.remove("n2");

        assertThat(drainAndMove("n1").phase()).isEqualTo(Phase.ALLOWED);
        assertThat(scene.memberNodes()).containsExactly("n2");
    }

    @Test
    void anOnlyCopyThatDoesNotOpenHoldsADrainUnlessItsNodeComesBack() {
        for (StoreState state : List.of(StoreState.FAILED, StoreState.BLOCKED, StoreState.DAMAGED)) {
            released.clear();
            comingBack.clear();
            scene = claimed(2, 1);
            scene.store("n1").state = state;
            assertThat(drainAndMove("n1").message()).contains("Repair its replica on n1", Drains.COMING_BACK);

            comingBack.add("n1");
            assertThat(phase("n1")).isEqualTo(Phase.ALLOWED);
        }
    }

    @Test
    void aFailedReplicaHoldsNoDrainWhileTheOthersServe() {
        scene.store("n3").state = StoreState.FAILED;

        assertThat(phase("n3")).isEqualTo(Phase.ALLOWED);
    }

    @Test
    void aDrainedNodeGetsNoReplicaUnlessItComesBack() {
        scene = claimed(2, 1);
        drain("n2");
        scene.replicas = 2;
        drain("n2");
        assertThat(scene.plan.condition(ConditionType.PLACED).notice().message())
                .contains("n2 is drained. Uncordon it");

        comingBack.add("n2");
        drain("n2");
        assertThat(scene.memberNodes()).containsExactly("n1", "n2");
    }

    @Test
    void aNodeThatComesBackKeepsAnOnlyCopyButNoQuorumIsGivenUpForIt() {
        comingBack.add("n1");
        scene = claimed(3, 1);
        assertThat(drainAndMove("n1").message()).contains("will wait while it is away");
        assertThat(scene.memberNodes()).containsExactly("n1");

        released.clear();
        scene = claimed(3, 2);
        scene.minReplicas = 2;
        assertThat(phase("n1")).isEqualTo(Phase.HELD);
        assertThat(drainAndMove("n1").phase()).isEqualTo(Phase.ALLOWED);
        assertThat(scene.voterNodes()).containsExactlyInAnyOrder("n2", "n3");
    }

    @Test
    void theNodeThatAnOnlyCopyIsMovingToIsHeldToo() {
        scene = claimed(2, 1);
        scene.newStoreProgress = PeerState.REBUILDING;
        assertThat(drainAndMove("n1").message()).contains("is being moved");

        assertThat(phase("n2")).isEqualTo(Phase.HELD);
    }

    @Test
    void nothingIsMovedForANodeThatCatchesUpOrComesBack() {
        scene.store("n3").progress = PeerState.CATCHING_UP;
        assertThat(drainAndMove("n2").phase()).isEqualTo(Phase.HELD);

        uncordon("n2");
        comingBack.add("n3");
        drain("n3");
        assertThat(drainAndMove("n2").phase()).isEqualTo(Phase.HELD);
        assertThat(scene.memberNodes()).containsExactlyInAnyOrder("n1", "n2", "n3");
    }

    /// Each machine is thrown away once its drain has passed, or all of them at the end.
    @Property(seed = "2", tries = 100)
    void anyVolumeOutlivesTheReplacementOfItsWholePool(@ForAll long seed) {
        var random = new Random(seed);
        released.clear();
        int size = 1 + random.nextInt(5);
        scene = claimed(size, 1 + random.nextInt(size));
        scene.minReplicas = 1 + random.nextInt(scene.replicas);
        scene.attachTo = random.nextBoolean() ? null : "new1";
        boolean atOnce = random.nextBoolean();
        var pool = new ArrayList<>(scene.nodes.keySet());
        Collections.shuffle(pool, random);
        pool.forEach(scene::cordon);
        IntStream.rangeClosed(1, size)
                .forEach(number -> scene.node("new" + number, "", Scene.disk("d", 9 * Scene.GIB)));

        for (String node : pool) {
            assertThat(drainAndMove(node).phase()).as(node).isEqualTo(Phase.ALLOWED);
            if (atOnce) {
                throwAway(node);
            }
        }
        pool.forEach(this::throwAway);

        assertThat(scene.run(MINUTE.multipliedBy(5)).phase()).isEqualTo(Plan.Phase.HEALTHY);
        assertThat(scene.memberNodes()).noneMatch(pool::contains);
    }

    private void throwAway(String node) {
        scene.lose(node);
        released.remove(node);
        scene.orders.put(node, new NodeOrders(Use.OPEN, Map.of(), List.of(), true, true));
    }

    @Test
    void aYoungDrainWaitsForTheHandover() {
        scene.attachTo = "n4";
        scene.run(MINUTE);
        String node = scene.primaryNode();
        scene.cordon(node);
        assertThat(judge(node, true).phase()).isEqualTo(Phase.HANDING_OVER);

        scene.run(MINUTE);

        assertThat(judge(node, true).phase()).isEqualTo(Phase.ALLOWED);
    }

    /// The planner is the judge: the volume outlives all drains that were allowed, and no further one.
    @Property(seed = "1", tries = 300)
    void aDrainIsHeldIfAndOnlyIfItWouldStopTheVolume(@ForAll long seed) {
        var random = new Random(seed);
        released.clear();
        scene = claimed(6, 1 + random.nextInt(5));
        scene.minReplicas = Quorums.defaultMinReplicas(scene.replicas) + random.nextInt(scene.replicas / 2 + 1);
        scene.attachTo = random.nextBoolean() ? "n6" : null;
        scene.run(MINUTE);
        List<String> nodes = scene.memberNodes();
        String other = nodes.get(random.nextInt(nodes.size()));
        if (random.nextBoolean() && scene.minReplicas < scene.replicas) {
            scene.lose(other);
        }

        Map<String, Verdict> verdicts =
                drain(nodes.stream().filter(_ -> random.nextInt(4) > 0).toArray(String[]::new));

        verdicts.forEach((node, verdict) -> {
            if (verdict.phase() == Phase.ALLOWED) {
                scene.lose(node);
            }
        });
        assertThat(scene.run(MINUTE).condition(ConditionType.READY).holds()).isTrue();
        verdicts.keySet().stream()
                .filter(node -> verdicts.get(node).phase() == Phase.HELD)
                .findFirst()
                .ifPresent(held -> {
                    scene.lose(held);
                    assertThat(scene.run(MINUTE).condition(ConditionType.READY).holds())
                            .isFalse();
                });
    }
}
