package io.keelson.agent.simulation;

import io.keelson.agent.simulation.cluster.SimulatedCluster;
import io.keelson.agent.simulation.cluster.Violation;
import io.keelson.agent.simulation.history.Request;
import io.keelson.agent.simulation.invariant.Invariant;
import io.keelson.authority.Plan;
import java.time.Duration;
import java.util.List;

/// How every run ends, random or scripted.
public final class Ending {
    private static final Duration LOOK_EVERY = Duration.ofMillis(500);
    private static final int LOOKS_BETWEEN_NUDGES = 16;
    private static final Duration LIMIT = Duration.ofMinutes(5);

    private Ending() {}

    /// Once faults stop, the volume becomes healthy and answers every request.
    ///
    /// @param nudge what a person does now and then while it has not
    public static void converge(SimulatedCluster cluster, Runnable nudge) {
        for (int look = 1; look <= LIMIT.dividedBy(LOOK_EVERY); look++) {
            cluster.scheduler().runFor(LOOK_EVERY);
            if (cluster.settled() && cluster.client().orElseThrow().outstanding() == 0) {
                return;
            }
            if (look % LOOKS_BETWEEN_NUDGES == 0) {
                nudge.run();
            }
        }
        Plan status = cluster.api().status();
        throw new Violation("the volume did not converge: " + status.phase() + " " + status.replicas() + " "
                + status.conditions().stream()
                        .map(condition -> condition.notice().message())
                        .toList());
    }

    /// Reads the whole volume, shuts the agents down and checks the invariants.
    public static void verify(SimulatedCluster cluster, List<Invariant> invariants) {
        Request last;
        do {
            converge(cluster, () -> {});
            last = cluster.client().orElseThrow().read(cluster.cells().all());
            converge(cluster, () -> {});
        } while (!last.answered());
        Violation.unless(cluster.shutDown(LIMIT), "an agent did not shut down");
        invariants.forEach(Invariant::checkAtEnd);
    }
}
