package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.engine.simulation.cluster.Violation;
import io.keelson.engine.simulation.history.Request;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/// A10: in one epoch a replica is on one node, and only that node acknowledges for it. In the end, each
/// voter has a node of its own.
final class ACopyNeverCountsTwice implements Invariant {
    private final Map<Seat, String> nodes = new HashMap<>();
    private List<String> voterNodes = List.of();

    private record Seat(long epoch, String replica) {}

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        authority.members().forEach(member -> take(new Seat(authority.epoch(), member.replica()), member.node()));
        voterNodes = authority.members().stream()
                .filter(member -> authority.voters().contains(member.replica()))
                .map(Authority.Member::node)
                .toList();
    }

    @Override
    public void checkAtEnd(Request last) {
        Violation.unless(Set.copyOf(voterNodes).size() == voterNodes.size(), "the voters are on %s", voterNodes);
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
