package io.keelson.engine.replication;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Records;
import java.util.ArrayDeque;
import java.util.Deque;

/// A replica's side of one contract.
abstract sealed class FollowerSession permits CatchUpFollower, RebuildFollower {
    final Follower follower;
    final Store store;
    final Contract contract;

    /// The last record of each frame of the WAL lane that is not durable yet.
    private final Deque<Long> frameEnds = new ArrayDeque<>();

    private boolean closed;

    FollowerSession(Follower follower, Contract contract) {
        this.follower = follower;
        this.store = follower.store;
        this.contract = contract;
    }

    abstract void start();

    abstract void receive(Message.SessionData data);

    /// Reports progress, or completion.
    abstract void report();

    abstract long baseProgress();

    abstract void completionAccepted();

    abstract void release();

    int viewsHeld() {
        return 0;
    }

    final long id() {
        return contract.session();
    }

    final boolean isClosed() {
        return closed;
    }

    final void close() {
        closed = true;
        release();
    }

    final void storeAdvanced() {
        while (!frameEnds.isEmpty() && frameEnds.getFirst() <= store.durableLsn()) {
            frameEnds.removeFirst();
            follower.send(new Message.SessionDataAck(id(), false));
        }
        report();
    }

    final void append(Records records) {
        if (follower.append(records)) {
            frameEnds.addLast(records.last().lsn());
        } else {
            fail("records from " + records.previous() + " do not continue the log at " + store.head()
                    + ", or memory is short");
        }
    }

    final void fail(String detail) {
        acknowledge(Message.SessionAck.Phase.FAILED, 0, detail);
        follower.endSession();
    }

    final void acknowledge(Message.SessionAck.Phase phase, long achievedLsn, String detail) {
        follower.send(new Message.SessionAck(
                id(),
                contract.kind(),
                phase,
                store.durableLsn(),
                viewsHeld(),
                baseProgress(),
                baseProgress() == Blocks.END || contract.rebuild() == null,
                achievedLsn,
                detail));
    }
}
