package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.engine.simulation.cluster.Causes;
import io.keelson.engine.simulation.cluster.RebuildCounts;
import io.keelson.engine.simulation.cluster.Violation;
import io.keelson.engine.wire.Envelope;
import java.util.List;

/// A8: while machines, wires and requests stay as they are, broken or not, only so many elections begin, and
/// each replica is rebuilt only so often.
final class ElectionsAndRebuildsEnd implements Invariant {
    private static final int MOST_ELECTIONS = 16;
    private static final int MOST_REBUILDS = 16;

    private final RebuildCounts rebuilds = new RebuildCounts();
    private int elections;

    @Override
    public void disturbed() {
        elections = 0;
        rebuilds.disturbed();
    }

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        if (Causes.includeAny(events, Reason.FAILOVER, Reason.HANDOVER, Reason.NEW_EPOCH)) {
            Violation.unless(++elections <= MOST_ELECTIONS, "the elections do not end: %s", events);
        }
    }

    @Override
    public void frameSent(String from, String to, Envelope frame) {
        rebuilds.frameSent(from, to, frame);
        List<String> endless = rebuilds.replicasWithMoreThan(MOST_REBUILDS);
        Violation.unless(endless.isEmpty(), "the rebuilds of %s do not end", endless);
    }
}
