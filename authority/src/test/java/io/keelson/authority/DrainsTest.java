package io.keelson.authority;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Drains.Drain;
import io.keelson.authority.Drains.Phase;
import io.keelson.authority.Drains.Verdict;
import io.keelson.authority.Plan.ConditionType;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class DrainsTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final Map<String, Drain> drains = new HashMap<>();
    private Scene scene = claimed(3);
    private Instant detachedSince;

    private static Scene claimed(int replicas) {
        var scene = Scene.healthy(6, replicas);
        scene.claim = "shop/db";
        scene.settle();
        return scene;
    }

    private Map<String, Verdict> drain(String... nodes) {
        for (String node : nodes) {
            drains.putIfAbsent(node, Drain.BEGUN);
            scene.cordon(node);
        }
        scene.run(MINUTE);
        return judge(Set.of());
    }

    private Map<String, Verdict> judge(Set<String> patient) {
        var volume = new VolumeStanding(scene.plan, detachedSince, null);
        var running = new HashSet<>(scene.nodes.keySet());
        running.removeAll(scene.dead);
        Map<String, Verdict> verdicts =
                Drains.decide(drains, patient, scene.orders, running, List.of(volume), scene.now());
        verdicts.forEach((node, verdict) -> drains.put(node, verdict.drain()));
        return verdicts;
    }

    private Phase phase(String node) {
        return drain(node).get(node).phase();
    }

    private void uncordon(String node) {
        drains.remove(node);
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
    void aDeadNodeAndANodeWithNoReplicaAreNeverHeld() {
        scene.lose("n2", "n3");

        assertThat(drain("n2", "n3", "n4").values()).allMatch(verdict -> verdict.phase() == Phase.ALLOWED);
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
    void aVolumeCountsForAMomentAfterItIsDetached() {
        scene.lose("n3");
        scene.attachTo = null;
        detachedSince = scene.now().plus(MINUTE);

        assertThat(phase("n2")).isEqualTo(Phase.HELD);
        assertThat(phase("n2")).isEqualTo(Phase.ALLOWED);
    }

    @Test
    void anOnlyReplicaHoldsADrainOnlyIfItsPodWasElsewhere() {
        scene = claimed(1);
        assertThat(phase("n1")).isEqualTo(Phase.ALLOWED);

        scene.attachTo = "n2";
        assertThat(phase("n1")).as("the pod that this drain moved").isEqualTo(Phase.ALLOWED);

        uncordon("n1");
        assertThat(drain("n1").get("n1").message()).contains("kubectl keelson evacuate n1");
        assertThat(phase("n1")).isEqualTo(Phase.HELD);
    }

    @Test
    void aYoungDrainWaitsForTheHandover() {
        scene.attachTo = "n4";
        scene.run(MINUTE);
        String node = scene.primaryNode();
        scene.cordon(node);
        drains.put(node, Drain.BEGUN);
        assertThat(judge(Set.of(node)).get(node).phase()).isEqualTo(Phase.HANDING_OVER);

        scene.run(MINUTE);

        assertThat(judge(Set.of(node)).get(node).phase()).isEqualTo(Phase.ALLOWED);
    }

    /// The planner is the judge: the volume outlives all drains that were allowed, and no further one.
    @Property(seed = "1", tries = 300)
    void aDrainIsHeldIfAndOnlyIfItWouldStopTheVolume(@ForAll long seed) {
        var random = new Random(seed);
        drains.clear();
        scene = claimed(1 + random.nextInt(5));
        scene.minReplicas = Quorums.defaultMinReplicas(scene.replicas) + random.nextInt(scene.replicas / 2 + 1);
        scene.attachTo = "n6";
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
