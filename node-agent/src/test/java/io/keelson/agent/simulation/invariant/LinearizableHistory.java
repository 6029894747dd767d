package io.keelson.agent.simulation.invariant;

import io.keelson.agent.simulation.cluster.SimulatedCluster;
import io.keelson.agent.simulation.cluster.Violation;
import io.keelson.agent.simulation.history.Request;

/// T4: every read fits one order of the writes, and that order holds every acknowledged one.
record LinearizableHistory(SimulatedCluster cluster) implements Invariant {
    @Override
    public void checkAtEnd(Request lastRead) {
        cluster.history().violation().ifPresent(problem -> {
            throw new Violation(problem);
        });
    }
}
