package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.engine.simulation.cluster.Violation;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// A10: in one epoch a replica is on one node, and only that node acknowledges for it.
final class ACopyNeverCountsTwice implements Invariant {
    private final Map<Seat, String> nodes = new HashMap<>();

    private record Seat(long epoch, String replica) {}

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        authority.members().forEach(member -> take(new Seat(authority.epoch(), member.replica()), member.node()));
    }

    @Override
    public void frameSent(String from, String to, Envelope frame) {
        if (frame.message() instanceof Message.SyncAck) {
            take(new Seat(frame.epoch(), frame.replica()), from);
        }
    }

    private void take(Seat seat, String node) {
        String holder = nodes.computeIfAbsent(seat, _ -> node);
        Violation.unless(holder.equals(node), "%s counts on both %s and %s", seat, holder, node);
    }
}
