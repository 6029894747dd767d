package io.keelson.engine.simulation.cluster;

import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// Counts each replica's rebuilds since a machine, a wire or a request last changed.
public final class RebuildCounts implements Watcher {
    private final Map<String, Integer> byReplica = new HashMap<>();

    public List<String> replicasWithMoreThan(int rebuilds) {
        return byReplica.keySet().stream()
                .filter(replica -> byReplica.get(replica) > rebuilds)
                .toList();
    }

    @Override
    public void disturbed() {
        byReplica.clear();
    }

    @Override
    public void frameSent(String from, String to, Envelope frame) {
        // One that a full disk refuses has cost nothing, and must be offered until there is room.
        if (frame.message() instanceof Message.SessionAck ack
                && ack.phase() == Message.SessionAck.Phase.ACCEPTED
                && ack.kind() == Contract.Kind.REBUILD) {
            byReplica.merge(frame.replica(), 1, Integer::sum);
        }
    }
}
