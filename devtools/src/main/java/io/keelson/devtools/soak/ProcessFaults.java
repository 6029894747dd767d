package io.keelson.devtools.soak;

import static io.keelson.devtools.cluster.Home.API_SERVER;
import static io.keelson.devtools.cluster.Home.ETCD;
import static io.keelson.devtools.cluster.Home.NODES;
import static io.keelson.devtools.cluster.Home.OPERATOR;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/// Kills and freezes.
record ProcessFaults(Testbed testbed) {
    void killAgent() {
        List<String> victim = killableAgents(1);
        whileDead(victim, () -> {
            testbed.awaitProgressBesides(victim);
            testbed.linger();
        });
    }

    /// Most volumes have no quorum meanwhile, so their I/O waits.
    void killSeveralAgents() {
        whileDead(killableAgents(2 + testbed.random.nextInt(2)), testbed::linger);
    }

    /// The second dies while the first is behind, so that some writes are on one running node alone.
    void killDuringRecovery() {
        List<String> victims = killableAgents(2);
        whileDead(victims.subList(0, 1), testbed::linger);
        testbed.cluster.startAndAwaitReady(victims.getFirst());
        whileDead(victims.subList(1, 2), testbed::linger);
    }

    void freezeAgent() {
        String victim = testbed.any(NODES);
        boolean briefly = testbed.random.nextBoolean();
        whileFrozen(victim, () -> {
            if (!briefly) {
                testbed.awaitProgressBesides(List.of(victim));
            }
            testbed.linger();
        });
    }

    void controlPlaneAway() {
        withoutControlPlane(() -> {
            testbed.linger();
            testbed.awaitProgressBesides(List.of());
        });
    }

    /// Volumes that lose their primary wait for the control plane.
    void killWithoutControlPlane() {
        withoutControlPlane(() -> {
            whileDead(killableAgents(1), testbed::linger);
            testbed.linger();
        });
    }

    private void withoutControlPlane(Runnable meanwhile) {
        List<String> victim = List.of(testbed.any(List.of(OPERATOR, OPERATOR, API_SERVER, API_SERVER, ETCD)));
        if (testbed.random.nextInt(3) == 0 || testbed.killable(victim).isEmpty()) {
            whileFrozen(victim.getFirst(), meanwhile);
        } else {
            whileDead(victim, meanwhile);
        }
        testbed.cluster.start(API_SERVER); // It runs by now, but may not be ready.
    }

    private void whileDead(List<String> processes, Runnable meanwhile) {
        testbed.kill(processes);
        meanwhile.run();
        processes.forEach(testbed.cluster::start);
    }

    private void whileFrozen(String process, Runnable meanwhile) {
        testbed.say("freeze %s", process);
        testbed.cluster.daemon(process).freeze();
        meanwhile.run();
        testbed.cluster.daemon(process).thaw();
    }

    private List<String> killableAgents(int count) {
        var agents = new ArrayList<>(testbed.killable(NODES));
        Collections.shuffle(agents, testbed.random);
        return agents.subList(0, count);
    }
}
