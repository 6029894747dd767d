package io.keelson.engine.simulation.invariant;

import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Violation;
import io.keelson.engine.simulation.history.Request;

/// T4: every read fits one order of the writes, and that order holds every acknowledged one.
record LinearizableHistory(SimulatedCluster cluster) implements Invariant {
    @Override
    public void checkAtEnd(Request lastRead) {
        cluster.history().violation().ifPresent(problem -> {
            throw new Violation(problem);
        });
    }
}
