package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.Position;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport;
import io.keelson.engine.simulation.cluster.Causes;
import io.keelson.engine.simulation.cluster.Violation;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Records;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// A2 and A4: at every moment, whichever fence quorum were asked, its highest log would hold all that anyone has
/// called committed. So a flaw shows when it arises, without the failover that would make it lose data.
final class NoElectionCanLoseACommit implements Invariant {
    /// The furthest that each replica has said its log went.
    private final Map<String, Position> reached = new HashMap<>();
    private final Map<String, Position> promisedAt = new HashMap<>();
    private final Map<Long, String> primaries = new HashMap<>();
    /// Where the log of each epoch's primary ended when it was named.
    private final Map<Long, Position> epochStarts = new HashMap<>();
    private List<String> voters = List.of();
    private List<Authority.Member> members = List.of();
    private Position committed = Position.START;
    private long salvageEpoch;

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        if (Causes.includeAny(events, Reason.SALVAGED)) {
            salvageEpoch = authority.epoch();
            committed = Position.START;
            reached.clear();
        }
        voters = authority.voters();
        members = authority.members();
        if (authority.primary() != null
                && primaries.putIfAbsent(authority.epoch(), authority.primary().replica()) == null) {
            Position position = promisedAt.get(authority.primary().replica());
            epochStarts.put(authority.epoch(), position);
            Violation.unless(
                    holdsCommit(position), "a primary was named at %s, behind the commit %s", position, committed);
        }
        check();
    }

    @Override
    public void replicaReported(String node, ReplicaReport report) {
        if (report.position() != null && report.promisedEpoch() >= salvageEpoch) {
            promisedAt.put(report.replica(), report.position());
            note(report.replica(), report.position(), Position.START);
        }
    }

    @Override
    public void frameSent(String from, String to, Envelope frame) {
        if (frame.epoch() < salvageEpoch) {
            return;
        }
        String primary = primaries.get(frame.epoch());
        switch (frame.message()) {
            case Message.SyncAck(var _, var facts) -> note(frame.replica(), facts.head(), facts.floor());
            case Message.Sync sync -> note(primary, sync.head(), Position.START);
            case Message.WalData(var records, var _) -> noteSent(primary, from, records);
            case Message.SessionData.Wal(var _, var records) -> noteSent(primary, from, records);
            case Message.SessionControl(var _, var contract) -> note(primary, contract.base(), Position.START);
            default -> {}
        }
    }

    /// Frames within a node are not seen, so another replica on the primary's is taken to hold what is committed.
    private void noteSent(String primary, String node, Records records) {
        members.stream()
                .filter(member ->
                        member.node().equals(node) && !member.replica().equals(primary))
                .forEach(member -> reached.merge(member.replica(), records.commit(), Position::max));
        note(primary, records.last(), records.commit());
    }

    private void note(String replica, Position head, Position commit) {
        Position before = reached.getOrDefault(replica, Position.START);
        if (head.compareTo(before) > 0 || commit.compareTo(committed) > 0) {
            reached.put(replica, head.max(before));
            committed = committed.max(commit);
            check();
        }
    }

    private boolean holdsCommit(Position head) {
        return head.epoch() > committed.epoch()
                ? holdsCommit(epochStarts.get(head.epoch()))
                : head.compareTo(committed) >= 0;
    }

    private void check() {
        var heads = new Position[voters.size()];
        Arrays.setAll(heads, index -> reached.getOrDefault(voters.get(index), Position.START));
        Arrays.sort(heads);
        // The worst fence quorum is the one of the lowest logs, and any log that is as high as theirs can win.
        for (int index = heads.length - (heads.length / 2 + 1); index >= 0 && index < heads.length; index++) {
            Violation.unless(
                    holdsCommit(heads[index]),
                    "a log that ends at %s could be elected, and lacks the commit %s",
                    heads[index],
                    committed);
        }
    }
}
