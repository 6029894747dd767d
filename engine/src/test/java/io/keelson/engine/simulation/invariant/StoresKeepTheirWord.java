package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Position;
import io.keelson.authority.ReplicaReport;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.simulation.cluster.RotLedger;
import io.keelson.engine.simulation.cluster.Violation;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// A store keeps what it has acknowledged, and never goes back before a position that it called committed (R3), not
/// even to resume a rebuild (R10).
final class StoresKeepTheirWord implements Invariant {
    /// By node and replica, since a clone of a store has not given its word.
    private final Map<List<String>, Word> words = new HashMap<>();

    private final RotLedger rot;

    StoresKeepTheirWord(RotLedger rot) {
        this.rot = rot;
    }

    private static final class Word {
        final Map<List<Long>, Contract> rebuilds = new HashMap<>();
        long floorLsn;
        /// Of the epoch that it is following, whose primary cannot order it cut.
        Position acknowledged = Position.START;
        String promise = "";
    }

    @Override
    public void frameSent(String from, String to, Envelope frame) {
        Word word = wordOf(frame.message() instanceof Message.ToFollower ? to : from, frame.replica());
        switch (frame.message()) {
            case Message.SyncAck(var _, var facts) -> {
                moveFloor(word, frame.replica(), facts.floor(), facts.readyForQuorum());
                boolean binding = facts.readyForQuorum() && facts.head().epoch() == frame.epoch();
                word.acknowledged = binding ? facts.head() : Position.START;
            }
            case Message.SessionControl(var _, var contract)
            when contract.rebuild() != null -> word.rebuilds.put(List.of(frame.epoch(), contract.session()), contract);
            case Message.SessionAck ack
            when ack.phase() == Message.SessionAck.Phase.ACCEPTED && ack.kind() == Contract.Kind.REBUILD -> {
                Contract contract = word.rebuilds.get(List.of(frame.epoch(), ack.session()));
                moveFloor(
                        word,
                        frame.replica(),
                        contract.base(),
                        !contract.rebuild().resumed().equals(RebuildProgress.NOTHING));
            }
            default -> {}
        }
    }

    @Override
    public void replicaReported(String node, ReplicaReport report) {
        Word word = wordOf(node, report.replica());
        String promise = report.incarnation() + " " + report.promisedEpoch();
        if (report.promisedEpoch() > 0 && (report.position() == null || !promise.equals(word.promise))) {
            Violation.unless(
                    report.position() == null
                            || report.position().compareTo(word.acknowledged) >= 0
                            || (report.tornTail() && rot.hasBadLog(report.replica())),
                    "%s acknowledged %s, and now ends at %s",
                    report.replica(),
                    word.acknowledged,
                    report.position());
            word.promise = promise;
            word.acknowledged = Position.START;
        }
    }

    private Word wordOf(String node, String replica) {
        return words.computeIfAbsent(List.of(node, replica), _ -> new Word());
    }

    private void moveFloor(Word word, String replica, Position floor, boolean blocksTrusted) {
        Violation.unless(
                !blocksTrusted || floor.lsn() >= word.floorLsn || rot.hasBadLog(replica),
                "the floor of %s fell from LSN %d to %s",
                replica,
                word.floorLsn,
                floor);
        word.floorLsn = floor.lsn();
    }
}
