package io.keelson.engine.simulation.invariant;

import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.simulation.cluster.RotLedger;
import io.keelson.engine.simulation.cluster.Violation;

/// Power cuts and failed writes leave nothing to repair. They may strike every replica alike, so a store that needed
/// the others after one would lose data on another day.
record OnlyRotDamages(RotLedger rot) implements Invariant {
    @Override
    public void rotFound(RotFinding finding) {
        Violation.unless(
                !rot.isEmpty() || rot.hadFailedRead(finding.replica()), "nothing has rotted, and yet: %s", finding);
    }
}
