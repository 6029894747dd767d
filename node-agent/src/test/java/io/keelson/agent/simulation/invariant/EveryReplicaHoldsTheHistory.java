package io.keelson.agent.simulation.invariant;

import io.keelson.agent.simulation.cluster.SimulatedCluster;
import io.keelson.agent.simulation.cluster.Violation;
import io.keelson.agent.simulation.history.Cells;
import io.keelson.agent.simulation.history.Request;
import io.keelson.authority.Authority;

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
