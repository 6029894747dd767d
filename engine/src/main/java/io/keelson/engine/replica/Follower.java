package io.keelson.engine.replica;

import io.keelson.authority.Position;
import io.keelson.engine.block.History;
import io.keelson.engine.flow.JobQueue;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.host.Turns;
import io.keelson.engine.repair.RepairResponder;
import io.keelson.engine.resync.IncomingCatchUp;
import io.keelson.engine.resync.IncomingRebuild;
import io.keelson.engine.resync.IncomingSession;
import io.keelson.engine.resync.LogReceiver;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Channel;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Facts;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Refusal;
import org.jspecify.annotations.Nullable;

/// A replica under one epoch's primary. It reports facts and executes contracts, and decides nothing (R2).
final class Follower implements Role, IncomingRebuild.Listener {
    private final Channel primary;
    private final Store store;
    private final Turns turns;
    private final Pacing pacing;
    private final JobQueue rebuilds;
    private final RepairResponder repair;
    private final Runnable onChange;
    private final LogReceiver log;
    private long round;
    private Position primaryHead = Position.START;
    /// The last one that was started.
    private @Nullable IncomingSession latest;
    private boolean toldFull;
    private boolean deltaRefused;
    private boolean clearingTornTail;
    private boolean stopped;

    /// @param turns promises, cuts, answers and the two ends of a rebuild happen one at a time
    Follower(
            Channel primary,
            Store store,
            Turns turns,
            Pacing pacing,
            JobQueue rebuilds,
            RepairResponder repair,
            Runnable onChange) {
        this.primary = primary;
        this.store = store;
        this.turns = turns;
        this.pacing = pacing;
        this.rebuilds = rebuilds;
        this.repair = repair;
        this.onChange = onChange;
        this.log = new LogReceiver(store.log(), turns, primary.epoch(), pacing);
    }

    boolean follows(String node) {
        return primary.node().equals(node);
    }

    void receive(Message.ToFollower message) {
        IncomingSession session = session();
        switch (message) {
            case Message.Sync sync -> turns.add(() -> store.log().whenDrained(() -> sync(sync)));
            case Message.WalData data -> receive(data, session);
            case Message.RepairRequest(var id, var step) ->
                repair.answer(
                        step, () -> !stopped && turns.isEmpty(), result -> send(new Message.RepairReply(id, result)));
            case Message.SessionControl control -> receive(control, session);
            case Message.SessionData data
            when session != null && session.id() == data.session() -> session.receive(data);
            case Message.SessionData _ -> send(new Message.Refused(Refusal.STALE_SESSION));
        }
    }

    @Override
    public void storeAdvanced() {
        if (round > 0 && turns.isEmpty()) {
            acknowledge();
        }
        IncomingSession session = session();
        if (session != null) {
            session.storeAdvanced();
        }
    }

    @Override
    public void roomChanged() {
        if (round > 0 && store.space().isFull() != toldFull) {
            tellRoom();
        }
    }

    @Override
    public void completenessChanged() {
        onChange.run();
    }

    @Override
    public void deltaDidNotFit() {
        deltaRefused = true;
    }

    /// Tells the primary that this store answers no more. It would otherwise wait for an acknowledgement for ever.
    void withdraw() {
        send(new Message.Refused(Refusal.NOT_READY));
    }

    @Override
    public void stop() {
        stopped = true;
        endSession();
    }

    private @Nullable IncomingSession session() {
        return latest == null || latest.isClosed() ? null : latest;
    }

    private void endSession() {
        if (latest != null) {
            latest.close();
        }
    }

    private void receive(Message.WalData data, @Nullable IncomingSession session) {
        boolean taken = session != null
                ? session.takeLive(data.records())
                : round > 0 && store.rebuild().progress().isEmpty() && log.offer(data.records());
        if (!taken) {
            send(new Message.Refused(Refusal.OUT_OF_ORDER));
        } else if (data.needs() != null) {
            store.log().retain(data.needs());
        }
    }

    private void receive(Message.SessionControl control, @Nullable IncomingSession session) {
        Contract contract = control.contract();
        if (control.order() == Message.SessionControl.Order.START
                && round > 0
                && contract.session() > (latest == null ? 0 : latest.id())) {
            endSession();
            latest = contract.rebuild() == null
                    ? new IncomingCatchUp(contract, store, this::send, log, pacing)
                    : new IncomingRebuild(contract, store, this::send, log, turns, rebuilds, this);
            latest.start();
        } else if (session == null || session.id() != contract.session()) {
            send(new Message.Refused(Refusal.STALE_SESSION));
        } else {
            if (control.order() == Message.SessionControl.Order.ACCEPT_COMPLETION) {
                session.completionAccepted();
            }
            session.close();
        }
    }

    /// A log that holds a record of this epoch is a prefix of its primary's, so a cut that arrives then is a late
    /// one.
    private void sync(Message.Sync sync) {
        Position cutTo = sync.cutTo();
        Runnable answer = () -> {
            round = sync.round();
            primaryHead = sync.head();
            tellRoom();
            acknowledge();
            turns.next();
        };
        if (!stopped
                && cutTo != null
                && store.log().head().epoch() < primary.epoch()
                && store.log().history().holds(cutTo)
                && cutTo.lsn() >= store.log().committedLsn()) {
            store.log().cutAfter(cutTo.lsn(), answer);
        } else {
            answer.run();
        }
    }

    private void tellRoom() {
        toldFull = store.space().isFull();
        send(new Message.Room(toldFull, toldFull || deltaRefused ? IncomingRebuild.bytesIfEmptied(store) : -1));
        deltaRefused = false;
    }

    private void acknowledge() {
        IncomingSession session = session();
        History durable = store.log().history().upTo(store.log().durableLsn());
        var facts = new Facts(
                store.superblock().storeId(),
                durable.since(store.log().settledLsn()),
                store.rebuild().progress().orElse(null),
                session == null ? 0 : session.id(),
                store.views().newestNumber());
        send(new Message.SyncAck(round, facts));
        boolean inSync = facts.readyForQuorum()
                && facts.head().epoch() == primary.epoch()
                && facts.head().lsn() >= primaryHead.lsn();
        if (store.superblock().tornTail() && inSync && !clearingTornTail) {
            clearingTornTail = true;
            store.update(superblock -> superblock.withTornTail(false), onChange);
        }
    }

    private void send(Message message) {
        if (!stopped) {
            primary.send(message);
        }
    }
}
