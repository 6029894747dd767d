package io.keelson.engine.simulation;

import io.keelson.authority.plan.Plan;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Violation;
import io.keelson.engine.simulation.fake.Scheduler;
import io.keelson.engine.simulation.history.Request;
import io.keelson.engine.simulation.invariant.Invariant;
import java.time.Duration;
import java.util.List;

/// How every run ends, random or scripted.
public final class Ending {
    private static final Duration LOOK_EVERY = Duration.ofMillis(500);
    private static final int LOOKS_BETWEEN_NUDGES = 16;
    private static final Duration LIMIT = Duration.ofMinutes(5);
    /// Longer than any timer of the planner.
    private static final Duration TIME_TO_REST = Duration.ofMinutes(30);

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
                        .toList() + " " + cluster.api().authority().lineage() + "; its copy: " + cluster.copy());
    }

    /// A healthy status may be stale, and a voter that is in sync may lag. Neither is so once nothing is left to run.
    private static void comeToRest(SimulatedCluster cluster) {
        Scheduler scheduler = cluster.scheduler();
        Violation.unless(scheduler.runUntil(TIME_TO_REST, scheduler::idle), "the cluster never came to rest");
        Violation.unless(cluster.settled(), "the cluster came to rest, and is not healthy");
    }

    /// Reads the whole volume, shuts the agents down and checks the invariants.
    public static void verify(SimulatedCluster cluster, List<Invariant> invariants) {
        comeToRest(cluster);
        Request last = cluster.client().orElseThrow().read(cluster.cells().all());
        comeToRest(cluster);
        Violation.unless(last.answered(), "the last read was not answered");
        Violation.unless(cluster.shutDown(LIMIT), "an agent did not shut down");
        for (Invariant invariant : invariants) {
            invariant.checkAtEnd(last);
        }
    }
}
