package io.keelson.agent.simulation.invariant;

import io.keelson.agent.protocol.Envelope;
import io.keelson.agent.protocol.Message;
import io.keelson.agent.simulation.cluster.Violation;
import io.keelson.agent.store.RebuildProgress;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/// R3 and R10: a store whose blocks are still trusted never goes back before a position that it called committed.
final class FloorsNeverFall implements Invariant {
    private final Map<String, Long> floorLsnByReplica = new HashMap<>();
    private final Set<String> startedOver = new HashSet<>();

    @Override
    public void frameSent(String from, String to, Envelope frame) {
        if (frame.message() instanceof Message.SyncAck(var _, var facts)) {
            Long before = floorLsnByReplica.put(frame.replica(), facts.floor().lsn());
            Violation.unless(
                    before == null || before <= facts.floor().lsn() || startedOver.contains(frame.replica()),
                    "the floor of %s fell from LSN %d to %s",
                    frame.replica(),
                    before,
                    facts.floor());
        } else if (frame.message() instanceof Message.SessionControl(var _, var contract)
                && contract.rebuild() != null
                && contract.rebuild().resumed().equals(RebuildProgress.NOTHING)) {
            startedOver.add(frame.replica());
        }
    }
}
