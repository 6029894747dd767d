package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Authority;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Violation;
import io.keelson.engine.simulation.history.Cells;
import io.keelson.engine.simulation.history.Request;

/// Each voter's store, opened alone after a power cut, holds what the volume's last read returned.
record EveryReplicaHoldsTheHistory(SimulatedCluster cluster) implements Invariant {
    @Override
    public void checkAtEnd(Request lastRead) {
        Authority authority = cluster.api().authority();

        for (String voter : authority.voters()) {
            int[] held = StoreAlone.contentOf(cluster, authority, voter);
            for (int cell = 0; cell < held.length; cell++) {
                Violation.unless(
                        held[cell] == lastRead.value(cell),
                        "%s holds %d in block %d, where the volume has %d",
                        voter,
                        held[cell],
                        cell / Cells.PER_BLOCK,
                        lastRead.value(cell));
            }
        }
    }
}
