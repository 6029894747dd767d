package io.keelson.engine.replication;

import static io.keelson.engine.replication.LogFields.about;

import io.keelson.authority.Authority;
import io.keelson.authority.PeerState;
import io.keelson.authority.Position;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Backoff;
import io.keelson.engine.host.Loop;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Facts;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Refusal;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Another replica, as the primary deals with it: ask for facts, decide, carry that out, and on any trouble ask
/// again.
final class Peer {
    private static final Logger LOG = LoggerFactory.getLogger(Peer.class);

    final Primary primary;
    final String replica;
    final String node;

    private final Backoff retry;
    private final Backoff sessionRetry;
    private final Alarm absentAlarm;
    private Stage stage = new Idle();
    private PeerState state = PeerState.UNREACHABLE;
    private @Nullable LiveLane live;
    private long round;
    private long durableLsn = -1;
    private long heardLsn = -1;
    private long leftSyncNanos;
    private boolean absent;
    private int superseded;
    private boolean blank;

    private sealed interface Stage {}

    /// Waits for a link, for its store's ID to be recorded, or to ask again.
    private record Idle() implements Stage {}

    private record Asking() implements Stage {}

    private record Following() implements Stage {}

    /// Needs a rebuild, and only a learner may have one (R6).
    private record AwaitingDemotion() implements Stage {}

    private record Recovering(Session session) implements Stage {}

    Peer(Primary primary, String replica, String node) {
        this.primary = primary;
        this.replica = replica;
        this.node = node;
        Loop loop = primary.services.loop();
        this.leftSyncNanos = loop.nowNanos();
        this.retry = new Backoff(loop, primary.services.settings().retryDelay(), () -> ask(null));
        this.sessionRetry =
                new Backoff(loop, primary.services.settings().sessionDeadline().dividedBy(4), () -> ask(null));
        this.absentAlarm = new Alarm(loop, () -> {
            absent = true;
            primary.review();
        });
        absentAlarm.set(primary.services.settings().absentDelay());
    }

    PeerState state() {
        return state;
    }

    /// Whether it has a complete store, and takes records.
    boolean isInReach() {
        return state == PeerState.IN_SYNC || state == PeerState.CATCHING_UP;
    }

    /// False only while it is being filled from nothing.
    boolean mayHoldData() {
        return recordedStoreId() != null && !blank;
    }

    boolean isAbsent() {
        return absent;
    }

    /// What counts toward a quorum, or -1.
    long durableLsn() {
        return durableLsn;
    }

    /// @param neededLsn where it would recover from, which is all that is known until it has answered
    PrimaryFigures.Lag lag(long neededLsn) {
        return new PrimaryFigures.Lag(
                replica,
                node,
                Math.max(0, primary.store.committedLsn() - (heardLsn < 0 ? neededLsn : heardLsn)),
                state == PeerState.IN_SYNC ? 0 : primary.services.loop().nowNanos() - leftSyncNanos);
    }

    /// The authority or the voters have changed.
    void reconsider() {
        if ((stage instanceof Idle && round == 0) || (stage instanceof AwaitingDemotion && !primary.isVoter(replica))) {
            ask(null);
        }
    }

    void linkChanged() {
        leaveStage("the link to " + node + " broke");
        show(PeerState.UNREACHABLE);
        retry.reset();
        ask(null);
    }

    void stop(String reason) {
        leaveStage(reason);
        absentAlarm.cancel();
    }

    void cancel(long session) {
        if (stage instanceof Recovering(var running) && running.id == session) {
            sessionFailed("cancelled");
        }
    }

    void send(Message message) {
        primary.services.outbox().send(node, envelope(message));
    }

    /// Goes on without a replica whose disk is full, and asks it again now and then.
    void setAside() {
        if (stage instanceof Following || stage instanceof Recovering) {
            awaitRoom();
        }
    }

    /// Its room, or that of the others, has changed, so what was decided may no longer hold.
    void roomChanged() {
        if (stage instanceof Idle || stage instanceof Recovering(CatchUpSession _)) {
            ask(null);
        }
    }

    /// While other replicas make the quorum, this one takes records in larger batches, which cost less.
    void sendRecords(Message.WalData data) {
        if (primary.isSpare(this)) {
            primary.services.outbox().sendUnhurried(node, envelope(data));
        } else {
            send(data);
        }
    }

    void sendLive() {
        if (live != null && !live.send()) {
            live = null;
            if (stage instanceof Following) {
                show(PeerState.CATCHING_UP);
                ask(null);
            }
        }
    }

    /// What it has been sent on the live lane, and has not made durable.
    long backlogBytes() {
        return live == null ? 0 : live.unacknowledgedBytes();
    }

    void sendNotice() {
        if (live != null) {
            live.sendNotice();
        }
    }

    void committed() {
        if (stage instanceof Recovering(var session)) {
            session.pump();
        }
    }

    void receive(Message.ToPrimary message) {
        switch (message) {
            case Message.SyncAck ack -> receive(ack);
            case Message.SessionAck ack -> inSession(ack.session(), session -> session.receive(ack));
            case Message.SessionDataAck ack -> inSession(ack.session(), session -> session.receive(ack));
            case Message.Refused(var reason) -> refused(reason);
            case Message.Room room -> primary.admission.note(this, room);
            case Message.Testify answer -> primary.integrity.receive(replica, answer);
        }
    }

    /// A failed session decides nothing (R2).
    void sessionFailed(String reason) {
        if (stage instanceof Recovering(RebuildSession rebuild) && rebuild.wasHeldBack()) {
            superseded++;
        }
        about(LOG.atInfo(), primary.authority(), replica)
                .addKeyValue("peer", node)
                .log("The recovery stopped, and will be decided again: {}", reason);
        leaveStage(reason);
        sessionRetry.retry();
    }

    void sessionCompleted() {
        superseded = 0;
        blank = false;
        retry.reset();
        sessionRetry.reset();
        if (live == null) {
            ask(null);
        } else {
            stage = new Following();
            show(PeerState.IN_SYNC);
        }
    }

    private Envelope envelope(Message message) {
        return Envelope.of(primary.authority(), replica, primary.epoch, message);
    }

    private void awaitRoom() {
        leaveStage("the replica's disk is full");
        show(PeerState.UNREACHABLE);
        sessionRetry.retry();
    }

    private void inSession(long id, Consumer<Session> action) {
        if (stage instanceof Recovering(var session) && session.id == id) {
            action.accept(session);
        }
    }

    private void refused(Refusal reason) {
        // While asking, a refusal for order is of what was sent before the question.
        boolean outdated =
                reason == Refusal.STALE_SESSION || (reason == Refusal.OUT_OF_ORDER && stage instanceof Asking);
        if (!outdated && !(stage instanceof Idle)) {
            leaveStage("the replica answered " + reason);
            show(PeerState.UNREACHABLE);
            retry.retry();
        }
    }

    private void ask(@Nullable Position cutTo) {
        leaveStage("superseded");
        if (recordedStoreId() != null && primary.services.outbox().isConnected(node)) {
            stage = new Asking();
            send(new Message.Sync(++round, primary.store.head(), cutTo));
        }
    }

    private void leaveStage(String reason) {
        if (stage instanceof Recovering(var session)) {
            session.abandon(reason);
        }
        retry.cancel();
        sessionRetry.cancel();
        stage = new Idle();
        live = null;
        durableLsn = -1;
    }

    private void receive(Message.SyncAck ack) {
        if (ack.round() != round || stage instanceof Idle) {
            return;
        }
        Facts facts = ack.facts();
        if (!facts.storeId().equals(recordedStoreId())) {
            refused(Refusal.NOT_READY);
        } else if (stage instanceof Asking) {
            decide(facts);
        } else if (stage instanceof Following || stage instanceof Recovering) {
            note(facts);
        }
    }

    private void decide(Facts facts) {
        Recovery recovery = Recovery.decide(facts, primary.isVoter(replica), primary.log());
        blank = recovery instanceof Recovery.Rebuild rebuild
                && rebuild.trusted().floor() == null;
        switch (primary.admission.adapt(this, recovery, facts)) {
            case Recovery.AwaitRoom _ -> awaitRoom();
            case Recovery.Cut(var shared) -> ask(shared);
            case Recovery.KeepUp _ -> {
                retry.reset();
                follow(new Following(), PeerState.IN_SYNC, facts.head().lsn(), facts);
            }
            case Recovery.CatchUp _ -> {
                var session = new CatchUpSession(this, facts.head());
                session.start();
                follow(
                        new Recovering(session),
                        PeerState.CATCHING_UP,
                        primary.store.head().lsn(),
                        facts);
            }
            case Recovery.Rebuild decided -> rebuild(decided, facts.floor());
        }
    }

    private void follow(Stage next, PeerState shown, long liveAfterLsn, Facts facts) {
        stage = next;
        live = new LiveLane(this, liveAfterLsn);
        show(shown);
        primary.needs.noteFloor(replica, null);
        sendLive();
        note(facts);
        sendNotice();
    }

    private void rebuild(Recovery.Rebuild decided, Position highest) {
        show(PeerState.REBUILDING);
        if (primary.isVoter(replica)) {
            stage = new AwaitingDemotion();
            return;
        }
        primary.needs.noteFloor(replica, decided.trusted().floor());
        stage = new Recovering(new RebuildSession(this, decided, highest, superseded));
    }

    private void note(Facts facts) {
        if (!primary.store.history().holds(facts.head())) {
            return;
        }
        heardLsn = facts.head().lsn();
        if (stage instanceof Recovering(RebuildSession rebuild)) {
            if (facts.session() == rebuild.id && !facts.readyForQuorum()) {
                rebuild.advancePin(facts.floor().lsn());
            }
        } else if (facts.readyForQuorum() && !(stage instanceof Asking)) {
            durableLsn = facts.head().lsn();
            if (live != null) {
                live.acknowledge(durableLsn);
            }
            primary.needs.note(replica, facts.floor().lsn());
            primary.commit();
        }
    }

    private void show(PeerState shown) {
        if (shown == PeerState.UNREACHABLE) {
            absentAlarm.set(primary.services.settings().absentDelay());
        } else {
            absentAlarm.cancel();
            absent = false;
        }
        if (state != shown) {
            if (state == PeerState.IN_SYNC) {
                leftSyncNanos = primary.services.loop().nowNanos();
            }
            state = shown;
            primary.review();
        }
    }

    private @Nullable String recordedStoreId() {
        return primary.authority()
                .member(replica)
                .map(Authority.Member::storeId)
                .orElse(null);
    }
}
