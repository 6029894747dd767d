package io.keelson.devtools.soak;

import static io.keelson.devtools.cluster.Home.API_SERVER;
import static io.keelson.devtools.cluster.Home.ETCD;
import static io.keelson.devtools.cluster.Home.NODES;
import static io.keelson.devtools.cluster.Home.OPERATOR;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/// Kills and freezes.
record ProcessFaults(Testbed site) {
    void killAgent() {
        List<String> victim = mortalAgents(1);
        whileDead(victim, () -> {
            site.awaitProgressBesides(victim);
            site.linger();
        });
    }

    /// Most volumes have no quorum meanwhile, so their I/O waits.
    void killSeveralAgents() {
        whileDead(mortalAgents(2 + site.random.nextInt(2)), site::linger);
    }

    /// The second dies while the first is behind, so that some writes are on one running node alone.
    void killDuringRecovery() {
        List<String> victims = mortalAgents(2);
        whileDead(victims.subList(0, 1), site::linger);
        site.cluster.startAndAwaitReady(victims.getFirst());
        whileDead(victims.subList(1, 2), site::linger);
    }

    void freezeAgent() {
        String victim = site.any(NODES);
        boolean briefly = site.random.nextBoolean();
        whileFrozen(victim, () -> {
            if (!briefly) {
                site.awaitProgressBesides(List.of(victim));
            }
            site.linger();
        });
    }

    void controlPlaneAway() {
        withoutControlPlane(() -> {
            site.linger();
            site.awaitProgressBesides(List.of());
        });
    }

    /// Volumes that lose their primary wait for the control plane.
    void killWithoutControlPlane() {
        withoutControlPlane(() -> {
            whileDead(mortalAgents(1), site::linger);
            site.linger();
        });
    }

    private void withoutControlPlane(Runnable meanwhile) {
        List<String> victim = List.of(site.any(List.of(OPERATOR, OPERATOR, API_SERVER, API_SERVER, ETCD)));
        if (site.random.nextInt(3) == 0 || site.mortal(victim).isEmpty()) {
            whileFrozen(victim.getFirst(), meanwhile);
        } else {
            whileDead(victim, meanwhile);
        }
        site.cluster.start(API_SERVER); // It runs by now, but may not be ready.
    }

    private void whileDead(List<String> processes, Runnable meanwhile) {
        site.kill(processes);
        meanwhile.run();
        processes.forEach(site.cluster::start);
    }

    private void whileFrozen(String process, Runnable meanwhile) {
        site.say("freeze %s", process);
        site.cluster.daemon(process).freeze();
        meanwhile.run();
        site.cluster.daemon(process).thaw();
    }

    private List<String> mortalAgents(int count) {
        var agents = new ArrayList<>(site.mortal(NODES));
        Collections.shuffle(agents, site.random);
        return agents.subList(0, count);
    }
}
