package io.keelson.engine.replication;

import io.keelson.authority.Position;
import io.keelson.engine.block.History;
import io.keelson.engine.host.Turns;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Facts;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Records;
import io.keelson.engine.wire.Refusal;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// A replica under one epoch's primary. It reports facts and executes contracts, and decides nothing (R2).
final class Follower {
    final NodeServices services;
    final Store store;

    /// Shared with the replica: promises, cuts, answers and the two ends of a rebuild happen one at a time.
    final Turns turns;

    private final long epoch;
    private final Consumer<Message> sender;
    private final Runnable onChange;

    private long round;
    private Position primaryHead = Position.START;
    private long lastSession;
    /// Appended since the store last had all of its log durable.
    private long backlogBytes;
    private @Nullable FollowerSession session;
    private boolean toldFull;
    private boolean rebuildRefused;
    private boolean clearingTornTail;
    private boolean stopped;

    Follower(NodeServices services, Store store, Turns turns, long epoch, Consumer<Message> sender, Runnable onChange) {
        this.services = services;
        this.store = store;
        this.turns = turns;
        this.epoch = epoch;
        this.sender = sender;
        this.onChange = onChange;
    }

    void stop() {
        stopped = true;
        endSession();
    }

    void send(Message.ToPrimary message) {
        if (!stopped) {
            sender.accept(message);
        }
    }

    void receive(Message.ToFollower message) {
        switch (message) {
            case Message.Sync sync -> turns.add(() -> store.whenDrained(() -> sync(sync)));
            case Message.WalData data -> receive(data);
            case Message.Inquire(var id, var inquiry) ->
                new Witness(services, store, () -> !stopped && turns.isEmpty())
                        .answer(inquiry, evidence -> send(new Message.Testify(id, evidence)));
            case Message.SessionControl control -> receive(control);
            case Message.SessionData data
            when session != null && session.id() == data.session() -> session.receive(data);
            case Message.SessionData _ -> send(new Message.Refused(Refusal.STALE_SESSION));
        }
    }

    void storeAdvanced() {
        if (round > 0 && turns.isEmpty()) {
            acknowledge();
        }
        if (session != null) {
            session.storeAdvanced();
        }
    }

    /// Appends records if they continue the log and there is room for them, and returns whether it did.
    boolean append(Records records) {
        if (!turns.isEmpty()
                || !records.previous().equals(store.head())
                || records.last().epoch() > epoch
                || !hasRoomFor(records)) {
            return false;
        }
        backlogBytes += records.weight();
        records.list().forEach(store::append);
        store.commit(records.commit());
        return true;
    }

    /// Refusing slows the primary, whose next question is answered only once the store has drained. A rebuild is
    /// never refused, since a node runs only a few.
    private boolean hasRoomFor(Records records) {
        if (store.durableLsn() == store.head().lsn()) {
            backlogBytes = 0;
        }
        return records.list().isEmpty() || session instanceof RebuildFollower || !services.mustShed(backlogBytes);
    }

    /// Ends the turn in which the store became incomplete, or complete again.
    void completenessChanged() {
        onChange.run();
        turns.next();
    }

    void roomChanged() {
        if (round > 0 && store.room().isFull() != toldFull) {
            tellRoom();
        }
    }

    /// A delta did not fit. The primary hears of the room once more, and may then try a full copy in place of all.
    void rebuildRefused() {
        rebuildRefused = true;
    }

    long bytesIfEmptied() {
        return store.room().spareBytes() + store.storedBytes();
    }

    void endSession() {
        if (session != null) {
            session.close();
            session = null;
        }
    }

    private void receive(Message.WalData data) {
        boolean taken = session instanceof CatchUpFollower catchUp
                ? catchUp.takeLive(data.records())
                : round > 0 && session == null && store.rebuildProgress().isEmpty() && append(data.records());
        if (!taken) {
            send(new Message.Refused(Refusal.OUT_OF_ORDER));
        } else if (data.needs() != null) {
            store.retain(data.needs());
        }
    }

    private void receive(Message.SessionControl control) {
        Contract contract = control.contract();
        if (control.order() == Message.SessionControl.Order.START && round > 0 && contract.session() > lastSession) {
            endSession();
            lastSession = contract.session();
            session = contract.rebuild() == null
                    ? new CatchUpFollower(this, contract)
                    : new RebuildFollower(this, contract, contract.rebuild());
            session.start();
        } else if (session == null || session.id() != contract.session()) {
            send(new Message.Refused(Refusal.STALE_SESSION));
        } else {
            if (control.order() == Message.SessionControl.Order.ACCEPT_COMPLETION) {
                session.completionAccepted();
            }
            endSession();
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
                && store.head().epoch() < epoch
                && store.history().holds(cutTo)
                && cutTo.lsn() >= store.committedLsn()) {
            store.cutAfter(cutTo.lsn(), answer);
        } else {
            answer.run();
        }
    }

    private void tellRoom() {
        toldFull = store.room().isFull();
        send(new Message.Room(toldFull, toldFull || rebuildRefused ? bytesIfEmptied() : -1));
        rebuildRefused = false;
    }

    private void acknowledge() {
        History durable = store.history().upTo(store.durableLsn());
        var facts = new Facts(
                store.superblock().storeId(),
                durable.since(store.settledLsn()),
                store.rebuildProgress().orElse(null),
                session == null ? 0 : session.id(),
                store.snapshots().newestNumber());
        send(new Message.SyncAck(round, facts));
        boolean inSync = facts.readyForQuorum()
                && facts.head().epoch() == epoch
                && facts.head().lsn() >= primaryHead.lsn();
        if (store.superblock().tornTail() && inSync && !clearingTornTail) {
            clearingTornTail = true;
            store.update(superblock -> superblock.withTornTail(false), onChange);
        }
    }
}
