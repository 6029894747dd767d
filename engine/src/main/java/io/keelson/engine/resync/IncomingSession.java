package io.keelson.engine.resync;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Records;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import java.util.function.Predicate;

/// A replica's side of one contract.
public abstract sealed class IncomingSession permits IncomingCatchUp, IncomingRebuild {
    final Contract contract;
    final Store store;
    final Consumer<Message.ToPrimary> primary;
    /// The last record of each frame of the WAL lane that is not durable yet.
    private final Deque<Long> frameEnds = new ArrayDeque<>();
    private boolean closed;

    IncomingSession(Contract contract, Store store, Consumer<Message.ToPrimary> primary) {
        this.contract = contract;
        this.store = store;
        this.primary = primary;
    }

    public abstract void start();

    public abstract void receive(Message.SessionData data);

    /// Returns whether records of the live lane were taken.
    public abstract boolean takeLive(Records records);

    public void completionAccepted() {}

    /// Reports progress, or completion.
    abstract void report();

    abstract void release();

    long baseProgress() {
        return 0;
    }

    int viewsHeld() {
        return 0;
    }

    public final long id() {
        return contract.session();
    }

    /// A session that fails closes itself.
    public final boolean isClosed() {
        return closed;
    }

    public final void close() {
        if (!closed) {
            closed = true;
            release();
        }
    }

    public final void storeAdvanced() {
        while (!frameEnds.isEmpty() && frameEnds.getFirst() <= store.log().durableLsn()) {
            frameEnds.removeFirst();
            primary.accept(new Message.SessionDataAck(id(), false));
        }
        report();
    }

    /// @param take returns whether it appended the records
    final void append(Records records, Predicate<Records> take) {
        if (take.test(records)) {
            frameEnds.addLast(records.last().lsn());
        } else {
            fail("records from " + records.previous() + " do not continue the log at "
                    + store.log().head() + ", or memory is short");
        }
    }

    final void fail(String detail) {
        acknowledge(Message.SessionAck.Phase.FAILED, 0, detail);
        close();
    }

    /// A closed session says nothing.
    final void acknowledge(Message.SessionAck.Phase phase, long achievedLsn, String detail) {
        if (!closed) {
            Contract.Kind kind = contract.kind();
            long durableLsn = store.log().durableLsn();
            boolean baseComplete = baseProgress() == Blocks.END || contract.rebuild() == null;
            primary.accept(new Message.SessionAck(
                    id(), kind, phase, durableLsn, viewsHeld(), baseProgress(), baseComplete, achievedLsn, detail));
        }
    }
}
