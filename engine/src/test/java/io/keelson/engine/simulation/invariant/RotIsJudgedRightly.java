package io.keelson.engine.simulation.invariant;

import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Violation;

/// No block is given up while a good copy is left, and rot never makes replicas differ: it fails a checksum.
record RotIsJudgedRightly(SimulatedCluster cluster) implements Invariant {
    @Override
    public void rotFound(RotFinding finding) {
        // A read that fails once looks like a bad sector.
        boolean readFailed = finding.kind() == RotFinding.Kind.FILES_REPAIRED
                && cluster.machines().stream()
                        .anyMatch(machine -> machine.agent().disk().hadError());
        Violation.unless(readFailed || !cluster.rot().isEmpty(), "nothing has rotted, but a node found %s", finding);
        Violation.unless(
                finding.kind() != RotFinding.Kind.BLOCKS_LOST || cluster.rot().mayHaveLostBlocks(),
                "a good copy is left, but a node found %s",
                finding);
        Violation.unless(
                !finding.detail().contains("differs") || cluster.rot().hasForgery(),
                "no replica differs, but a node found %s",
                finding);
    }
}
