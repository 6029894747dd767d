package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.Position;
import io.keelson.engine.simulation.cluster.Violation;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// A10: what a primary calls committed is on `minReplicas` nodes, however many replicas each of them has.
final class CommitsSpanEnoughNodes implements Invariant {
    /// By epoch. A primary may not have heard yet that the value has risen.
    private final Map<Long, Integer> leastMinReplicas = new HashMap<>();
    /// By node, the furthest that any of its replicas has acknowledged.
    private final Map<String, Position> acknowledged = new HashMap<>();

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        leastMinReplicas.merge(authority.epoch(), authority.minReplicas(), Math::min);
    }

    @Override
    public void forkWritten(Authority fork) {
        authorityWritten(fork, List.of());
    }

    @Override
    public void frameSent(String from, String to, Envelope frame) {
        if (frame.message() instanceof Message.SyncAck(var _, var facts)) {
            acknowledged.merge(from, facts.head(), Position::max);
        } else if (frame.message() instanceof Message.WalData(var records, var _)
                && records.commit().epoch() == frame.epoch()) {
            check(from, records.commit());
        }
    }

    private void check(String primaryNode, Position commit) {
        long others = acknowledged.entrySet().stream()
                .filter(node ->
                        !node.getKey().equals(primaryNode) && node.getValue().compareTo(commit) >= 0)
                .count();
        int needed = leastMinReplicas.get(commit.epoch());
        Violation.unless(others + 1 >= needed, "the commit %s is on %s nodes, not %s", commit, others + 1, needed);
    }
}
