package io.keelson.devtools.soak;

import static io.keelson.devtools.cluster.Home.NODES;

import io.keelson.devtools.system.Await;
import java.time.Duration;
import java.util.List;

/// Partitions between agents. All of them still reach the API server.
record NetworkFaults(Testbed testbed) {
    private static final Duration DELAY = Duration.ofMillis(20);

    void isolateNode() {
        String victim = testbed.any(NODES);
        testbed.say("isolate %s", victim);
        testbed.relay.isolate(victim);
        testbed.awaitProgressBesides(List.of(victim));
        testbed.linger();
        testbed.relay.healAll();
    }

    /// Each in one direction. They may leave some volume without a quorum.
    void cutWires() {
        for (int left = 1 + testbed.random.nextInt(4); left > 0; left--) {
            cutOne();
        }
        testbed.linger();
        testbed.linger();
        testbed.relay.healAll();
    }

    void flapAndDelay() {
        testbed.say("delay all wires");
        for (int left = 2 + testbed.random.nextInt(4); left > 0; left--) {
            testbed.relay.delayAll(DELAY);
            testbed.awaitProgressBesides(List.of());
            cutOne();
            Await.pause(Duration.ofMillis(testbed.random.nextInt(3000)));
        }
        testbed.relay.healAll();
    }

    private void cutOne() {
        String from = testbed.any(NODES);
        String to =
                testbed.any(NODES.stream().filter(node -> !node.equals(from)).toList());
        testbed.say("cut %s to %s", from, to);
        testbed.relay.cut(from, to);
    }
}
