package io.keelson.engine.replication;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.store.rebuild.BaseSink;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Message;
import org.jspecify.annotations.Nullable;

/// Takes in a rebuild's base and WAL lanes. The store stays incomplete until the primary accepts the result (R11).
final class RebuildFollower extends FollowerSession {
    private final Contract.Rebuild rebuild;
    private RebuildQueue.@Nullable Ticket ticket;
    private @Nullable BaseSink sink;
    private boolean checkpointing;
    private boolean completed;

    RebuildFollower(Follower follower, Contract contract, Contract.Rebuild rebuild) {
        super(follower, contract);
        this.rebuild = rebuild;
    }

    @Override
    void start() {
        ticket = follower.services.rebuildsIn().join(rebuild::copiesInSync, () -> follower.turns.add(this::begin));
    }

    @Override
    void receive(Message.SessionData data) {
        if (sink == null) {
            fail("data came before the session was accepted");
            return;
        }
        switch (data) {
            case Message.SessionData.Wal(var _, var records) -> append(records);
            case Message.SessionData.Base(var _, var batch) ->
                sink.write(batch, () -> {
                    follower.send(new Message.SessionDataAck(id(), true));
                    report();
                });
        }
    }

    @Override
    void report() {
        if (sink == null || completed || isClosed()) {
            return;
        }
        acknowledge(Message.SessionAck.Phase.PROGRESS, 0, "");
        if (!checkpointing && sink.cursor() == Blocks.END && store.settledLsn() >= contract.targetLsn()) {
            checkpointing = true;
            store.checkpoint(store.settledLsn(), floor -> {
                completed = true;
                if (!isClosed()) {
                    acknowledge(Message.SessionAck.Phase.COMPLETED, floor.lsn(), "");
                }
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
    void completionAccepted() {
        if (completed) {
            follower.turns.add(() -> store.finishRebuild(follower::completenessChanged));
        }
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
            follower.turns.next();
        } else if (plan.trustsStore() && contract.base().lsn() < store.committedLsn()) {
            refuse("the base " + contract.base() + " is older than what the store has taken in");
        } else {

            store.beginRebuild(
                    plan,
                    this::accept,
                    detail -> lackRoom(plan, detail),
                    () -> refuse("the store has taken a snapshot since it gave its facts"));
        }
    }

    private void accept(BaseSink opened) {
        sink = opened;
        opened.onDurable(this::report);
        if (isClosed()) {
            opened.close();
        } else {
            acknowledge(Message.SessionAck.Phase.ACCEPTED, 0, "");
        }
        follower.completenessChanged();
    }

    /// A full copy needs none of the stale data. Dropping that frees its space in time for the next session.
    private void lackRoom(BaseSink.Plan plan, String detail) {
        if (plan.trustsStore()) {
            follower.rebuildRefused();
            refuse(detail);
        } else if (!isClosed() && store.storedBytes() > 0 && rebuild.reservationBytes() <= follower.bytesIfEmptied()) {
            store.empty(plan, () -> {
                if (!isClosed()) {
                    fail("the disk was too full, so the stale data was dropped to make room for the next try");
                }
                follower.completenessChanged();
            });
        } else {
            refuse(detail);
        }
    }

    private void refuse(String detail) {
        if (!isClosed()) {
            fail(detail);
        }
        follower.turns.next();
    }
}
