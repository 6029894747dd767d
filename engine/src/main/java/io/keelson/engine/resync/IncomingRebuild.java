package io.keelson.engine.resync;

import static java.util.Objects.requireNonNull;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.flow.JobQueue;
import io.keelson.engine.host.Turns;
import io.keelson.engine.store.Store;
import io.keelson.engine.store.rebuild.BaseSink;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Records;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Takes in a rebuild's base and WAL lanes. The store stays incomplete until the primary accepts the result (R11).
public final class IncomingRebuild extends IncomingSession {
    private final Contract.Rebuild rebuild;
    private final LogReceiver log;
    private final Turns turns;
    private final JobQueue rebuilds;
    private final Listener listener;
    private JobQueue.@Nullable Ticket ticket;
    private @Nullable BaseSink sink;
    private boolean checkpointing;
    private boolean completed;

    public interface Listener {
        /// The store has become incomplete, or complete again.
        void completenessChanged();

        /// The primary may try a full copy in place of all that the store holds, once it knows the room for that.
        void deltaDidNotFit();
    }

    /// @param turns each end of the rebuild takes one
    /// @param rebuilds those that this node receives
    public IncomingRebuild(
            Contract contract,
            Store store,
            Consumer<Message.ToPrimary> primary,
            LogReceiver log,
            Turns turns,
            JobQueue rebuilds,
            Listener listener) {
        super(contract, store, primary);
        this.rebuild = requireNonNull(contract.rebuild());
        this.log = log;
        this.turns = turns;
        this.rebuilds = rebuilds;
        this.listener = listener;
    }

    /// How much data would fit on the disk in place of the store's own.
    public static long bytesIfEmptied(Store store) {
        return store.space().spareBytes() + store.views().storedBytes();
    }

    @Override
    public void start() {
        ticket = rebuilds.join(rebuild::copiesInSync, () -> turns.add(this::begin));
    }

    @Override
    public void receive(Message.SessionData data) {
        if (sink == null) {
            fail("data came before the session was accepted");
            return;
        }
        switch (data) {
            // A shortage of memory is no ground to refuse, since a node runs only a few rebuilds.
            case Message.SessionData.Wal(var _, var records) -> append(records, log::append);
            case Message.SessionData.Base(var _, var batch) ->
                sink.write(batch, () -> {
                    primary.accept(new Message.SessionDataAck(id(), true));
                    report();
                });
        }
    }

    @Override
    public boolean takeLive(Records records) {
        return false;
    }

    @Override
    public void completionAccepted() {
        if (completed) {
            turns.add(() -> store.rebuild().finish(this::completenessChanged));
        }
    }

    @Override
    void report() {
        if (sink == null || completed || isClosed()) {
            return;
        }
        acknowledge(Message.SessionAck.Phase.PROGRESS, 0, "");
        if (!checkpointing && sink.cursor() == Blocks.END && store.log().settledLsn() >= contract.targetLsn()) {
            checkpointing = true;
            store.log().checkpoint(store.log().settledLsn(), floor -> {
                completed = true;
                acknowledge(Message.SessionAck.Phase.COMPLETED, floor.lsn(), "");
            });
        }
    }

    @Override
    long baseProgress() {
        return sink == null ? 0 : sink.cursor();
    }

    @Override
    int viewsHeld() {
        return sink == null ? 0 : sink.viewsHeld();
    }

    @Override
    void release() {
        if (ticket != null) {
            ticket.close();
        }
        if (sink != null) {
            sink.close();
        }
    }

    private void begin() {
        var plan =
                new BaseSink.Plan(contract.base(), rebuild.resumed(), rebuild.snapshots(), rebuild.reservationBytes());
        if (isClosed()) {
            turns.next();
        } else if (plan.trustsStore() && contract.base().lsn() < store.log().committedLsn()) {
            refuse("the base " + contract.base() + " is older than what the store has taken in");
        } else {
            Runnable outdated = () -> refuse("the store has taken a snapshot since it gave its facts");
            store.rebuild().begin(plan, this::accept, detail -> lackRoom(plan, detail), outdated);
        }
    }

    private void accept(BaseSink opened) {
        sink = opened;
        opened.onDurable(this::report);
        if (isClosed()) {
            opened.close();
        }
        acknowledge(Message.SessionAck.Phase.ACCEPTED, 0, "");
        completenessChanged();
    }

    /// A full copy needs none of the stale data. Dropping that frees its space in time for the next session.
    private void lackRoom(BaseSink.Plan plan, String detail) {
        if (plan.trustsStore()) {
            listener.deltaDidNotFit();
            refuse(detail);
        } else if (!isClosed()
                && store.views().storedBytes() > 0
                && rebuild.reservationBytes() <= bytesIfEmptied(store)) {
            store.rebuild().empty(plan, () -> {
                fail("the disk was too full, so the stale data was dropped to make room for the next try");
                completenessChanged();
            });
        } else {
            refuse(detail);
        }
    }

    private void refuse(String detail) {
        fail(detail);
        turns.next();
    }

    private void completenessChanged() {
        listener.completenessChanged();
        turns.next();
    }
}
