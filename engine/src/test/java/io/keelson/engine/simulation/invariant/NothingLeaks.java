package io.keelson.engine.simulation.invariant;

import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Violation;
import io.keelson.engine.simulation.fake.CountingAllocator;
import io.keelson.engine.simulation.history.Request;

/// An agent that has shut down holds no buffer, file or lock, whatever it went through.
record NothingLeaks(SimulatedCluster cluster) implements Invariant {
    @Override
    public void checkAtEnd(Request lastRead) {
        for (Machine machine : cluster.machines()) {
            CountingAllocator allocator = machine.agent().loop().allocator();
            if (allocator.live() > 0) {
                var violation = new Violation(machine.name() + " leaked buffers");
                allocator.oldestOrigin().ifPresent(violation::initCause);
                throw violation;
            }
            Violation.unless(machine.agent().disk().openFiles() == 0, "%s left files open", machine.name());
            Violation.unless(!machine.disk().locked(""), "%s left a store locked", machine.name());
        }
    }
}
