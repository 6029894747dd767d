package io.keelson.devtools.soak;

import static io.keelson.devtools.cluster.Home.NODES;

import io.keelson.devtools.system.Await;
import java.time.Duration;
import java.util.List;

/// Partitions between agents. All of them still reach the API server.
record NetworkFaults(Testbed site) {
    private static final Duration DELAY = Duration.ofMillis(20);

    void isolateNode() {
        String victim = site.any(NODES);
        site.say("isolate %s", victim);
        site.wires.isolate(victim);
        site.awaitProgressBesides(List.of(victim));
        site.linger();
        site.wires.healAll();
    }

    /// Each in one direction. They may leave some volume without a quorum.
    void cutWires() {
        for (int left = 1 + site.random.nextInt(4); left > 0; left--) {
            cutOne();
        }
        site.linger();
        site.linger();
        site.wires.healAll();
    }

    void flapAndDelay() {
        site.say("delay all wires");
        for (int left = 2 + site.random.nextInt(4); left > 0; left--) {
            site.wires.delayAll(DELAY);
            site.awaitProgressBesides(List.of());
            cutOne();
            Await.pause(Duration.ofMillis(site.random.nextInt(3000)));
        }
        site.wires.healAll();
    }

    private void cutOne() {
        String from = site.any(NODES);
        String to = site.any(NODES.stream().filter(node -> !node.equals(from)).toList());
        site.say("cut %s to %s", from, to);
        site.wires.cut(from, to);
    }
}
