package io.keelson.engine.replication;

import io.keelson.engine.block.Change;
import io.keelson.engine.host.Network;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Records;
import java.util.ArrayList;
import java.util.List;

/// Appends the replay lane, and holds the live lane back until the two meet, so that the log never has a gap (R5).
final class CatchUpFollower extends FollowerSession {
    private final List<Records> held = new ArrayList<>();
    private long heldBytes;
    private boolean completed;

    CatchUpFollower(Follower follower, Contract contract) {
        super(follower, contract);
    }

    @Override
    void start() {
        if (store.rebuildProgress().isEmpty() && store.head().equals(contract.base())) {
            acknowledge(Message.SessionAck.Phase.ACCEPTED, 0, "");
        } else {
            fail("the log is not at the pin " + contract.base());
        }
    }

    /// Returns whether the records were taken.
    boolean takeLive(Records records) {
        if (isReplayed()) {
            return follower.append(records);
        }
        if (!records.list().isEmpty() && follower.services.mustShed(heldBytes)) {
            return false;
        }
        heldBytes += records.weight();
        if (heldBytes > 2L * follower.services.settings().liveWindowBytes() + Network.MAX_FRAME_BYTES) {
            return false;
        }
        if (!held.isEmpty() && held.getLast().list().isEmpty()) {
            held.removeLast(); // A bare commit notice is outdated by whatever follows it.
        }
        records.list().forEach(record -> record.change().retain());
        held.add(records);
        return true;
    }

    @Override
    void receive(Message.SessionData data) {
        if (!(data instanceof Message.SessionData.Wal(var _, var records))) {
            fail("a catch-up has no base");
            return;
        }
        if (!store.room().mayOverdraw()
                && records.list().stream().anyMatch(record -> record.change() instanceof Change.Write)) {
            fail("the replica's disk is full. Free some space on that disk, or replace the replica.");
            return;
        }
        append(records);
        if (!isClosed() && isReplayed()) {
            boolean joined = held.stream().allMatch(follower::append);
            release();
            if (!joined) {
                fail("the live lane does not continue the replay");
            }
        }
    }

    @Override
    void report() {
        if (store.durableLsn() < contract.targetLsn()) {
            acknowledge(Message.SessionAck.Phase.PROGRESS, 0, "");
        } else if (!completed) {
            completed = true;
            acknowledge(Message.SessionAck.Phase.COMPLETED, store.durableLsn(), "");
        }
    }

    @Override
    long baseProgress() {
        return 0;
    }

    @Override
    void completionAccepted() {}

    @Override
    void release() {
        held.forEach(records -> records.list().forEach(record -> record.change().release()));
        held.clear();
    }

    private boolean isReplayed() {
        return store.head().lsn() >= contract.targetLsn();
    }
}
