package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.engine.simulation.cluster.Causes;
import io.keelson.engine.simulation.cluster.Violation;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// A8: while machines, wires and requests stay as they are, broken or not, only so many failovers and handovers
/// begin, and each replica is rebuilt only so often.
final class ElectionsAndRebuildsEnd implements Invariant {
    private static final int MOST_ELECTIONS = 16;
    private static final int MOST_REBUILDS = 16;

    private final Map<String, Integer> rebuilds = new HashMap<>();
    private int elections;

    @Override
    public void disturbed() {
        elections = 0;
        rebuilds.clear();
    }

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        if (Causes.includeAny(events, Reason.FAILOVER, Reason.HANDOVER)) {
            Violation.unless(++elections <= MOST_ELECTIONS, "the elections do not end: %s", events);
        }
    }

    @Override
    public void frameSent(String from, String to, Envelope frame) {
        // One that a full disk refuses has cost nothing, and must be offered until there is room.
        if (frame.message() instanceof Message.SessionAck ack
                && ack.phase() == Message.SessionAck.Phase.ACCEPTED
                && ack.kind() == Contract.Kind.REBUILD) {
            int count = rebuilds.merge(frame.replica(), 1, Integer::sum);
            Violation.unless(count <= MOST_REBUILDS, "the rebuilds of %s do not end", frame.replica());
        }
    }
}
