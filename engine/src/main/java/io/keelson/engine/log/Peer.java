package io.keelson.engine.log;

import io.keelson.authority.Authority;
import io.keelson.authority.PeerState;
import io.keelson.authority.Position;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Backoff;
import io.keelson.engine.host.LogFields;
import io.keelson.engine.host.Loop;
import io.keelson.engine.resync.CatchUpSession;
import io.keelson.engine.resync.RebuildSession;
import io.keelson.engine.resync.Session;
import io.keelson.engine.resync.Sessions;
import io.keelson.engine.store.StoreLog;
import io.keelson.engine.wire.Channel;
import io.keelson.engine.wire.Facts;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Refusal;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Another replica, as the primary deals with it: ask for facts, decide, carry that out, and on any trouble ask
/// again.
final class Peer implements Session.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Peer.class);

    private final Channel channel;
    private final StoreLog store;
    private final Pacing pacing;
    private final Membership membership;
    private final Retention retention;
    private final Sessions sessions;
    private final Listener listener;
    private final Backoff retry;
    private final Backoff sessionRetry;
    private final Alarm absentAlarm;
    private Stage stage = new Idle();
    private PeerState state = PeerState.UNREACHABLE;
    private @Nullable LiveLane live;
    /// What it last said. That outlasts a broken link: silence makes no room.
    private Message.Room room = new Message.Room(false, -1);
    private long round;
    private long durableLsn = -1;
    private long heardLsn = -1;
    private long leftSyncNanos;
    private boolean absent;
    private int superseded;
    private boolean blank;

    /// What takes a view of all the replicas.
    interface Listener {
        Recovery decide(Peer peer, Facts facts);

        /// The recovery that the replica's disk has room for.
        Recovery fit(Recovery recovery, Facts facts, Message.Room room);

        /// More of its log may be durable.
        void peerAdvanced();

        /// Its state or its room has changed, or it has become absent.
        void peerChanged();
    }

    private sealed interface Stage {}

    /// Waits for a link, for its store's ID to be recorded, or to ask again.
    private record Idle() implements Stage {}

    private record Asking() implements Stage {}

    private record Following() implements Stage {}

    /// Needs a rebuild, and only a learner may have one (R6).
    private record AwaitingDemotion() implements Stage {}

    private record Recovering(Session session) implements Stage {}

    Peer(
            Channel channel,
            StoreLog store,
            Pacing pacing,
            Membership membership,
            Retention retention,
            Sessions sessions,
            Listener listener) {
        this.channel = channel;
        this.store = store;
        this.pacing = pacing;
        this.membership = membership;
        this.retention = retention;
        this.sessions = sessions;
        this.listener = listener;
        Loop loop = pacing.loop();
        this.leftSyncNanos = loop.nowNanos();
        this.retry = new Backoff(loop, pacing.settings().retryDelay(), () -> ask(null));
        this.sessionRetry =
                new Backoff(loop, pacing.settings().sessionDeadline().dividedBy(4), () -> ask(null));
        this.absentAlarm = new Alarm(loop, () -> {
            absent = true;
            listener.peerChanged();
        });
        absentAlarm.set(pacing.settings().absentDelay());
    }

    String replica() {
        return channel.replica();
    }

    String node() {
        return channel.node();
    }

    PeerState state() {
        return state;
    }

    /// Whether it has a complete store, and takes records.
    boolean isInReach() {
        return state == PeerState.IN_SYNC || state == PeerState.CATCHING_UP;
    }

    boolean isAbsent() {
        return absent;
    }

    boolean isFull() {
        return room.full();
    }

    /// What counts toward a quorum, or -1.
    long durableLsn() {
        return durableLsn;
    }

    /// What it has been sent on the live lane, and has not made durable.
    long backlogBytes() {
        return live == null ? 0 : live.unacknowledgedBytes();
    }

    PeerStatus status() {
        // Until it has answered, all that is known is where it would recover from.
        long heldLsn = heardLsn < 0 ? retention.of(replica()) : heardLsn;
        return new PeerStatus(
                channel,
                state,
                isInReach(),
                recordedStoreId() != null && !blank,
                Math.max(0, store.committedLsn() - heldLsn),
                state == PeerState.IN_SYNC ? 0 : pacing.loop().nowNanos() - leftSyncNanos);
    }

    /// The authority or the voters have changed.
    void reconsider() {
        if ((stage instanceof Idle && round == 0)
                || (stage instanceof AwaitingDemotion && !membership.isVoter(replica()))) {
            ask(null);
        }
    }

    void linkChanged() {
        leaveStage("the link to " + node() + " broke");
        show(PeerState.UNREACHABLE);
        retry.reset();
        ask(null);
    }

    void stop(String reason) {
        leaveStage(reason);
        absentAlarm.cancel();
    }

    void cancel(long id) {
        inSession(id, _ -> sessionFailed("cancelled"));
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

    void sendLive(boolean spare) {
        if (live != null && !live.send(spare)) {
            live = null;
            if (stage instanceof Following) {
                show(PeerState.CATCHING_UP);
                ask(null);
            }
        }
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

    void receive(Message.ToLog message) {
        switch (message) {
            case Message.SyncAck ack -> receive(ack);
            case Message.SessionAck ack -> inSession(ack.session(), session -> session.receive(ack));
            case Message.SessionDataAck ack -> inSession(ack.session(), session -> session.receive(ack));
            case Message.Refused(var reason) -> refused(reason);
            case Message.Room told -> note(told);
        }
    }

    /// A failed session decides nothing (R2).
    @Override
    public void sessionFailed(String reason) {
        if (stage instanceof Recovering(RebuildSession rebuild) && rebuild.wasHeldBack()) {
            superseded++;
        }
        LogFields.about(LOG.atInfo(), membership.authority(), replica())
                .addKeyValue("peer", node())
                .log("The recovery stopped, and will be decided again: {}", reason);
        leaveStage(reason);
        sessionRetry.retry();
    }

    @Override
    public void sessionCompleted() {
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

    @Override
    public void pinMoved(long lsn) {
        retention.note(replica(), lsn);
    }

    private void awaitRoom() {
        leaveStage("the replica's disk is full");
        show(PeerState.UNREACHABLE);
        sessionRetry.retry();
    }

    private void inSession(long id, Consumer<Session> action) {
        if (stage instanceof Recovering(var session) && session.id() == id) {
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
        if (recordedStoreId() != null && channel.isConnected()) {
            stage = new Asking();
            channel.send(new Message.Sync(++round, store.head(), cutTo));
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
            recover(facts);
        } else if (stage instanceof Following || stage instanceof Recovering) {
            note(facts);
        }
    }

    private void recover(Facts facts) {
        Recovery recovery = listener.decide(this, facts);
        blank = recovery instanceof Recovery.Rebuild rebuild
                && rebuild.trusted().floor() == null;
        switch (listener.fit(recovery, facts, room)) {
            case Recovery.AwaitRoom _ -> awaitRoom();
            case Recovery.Cut(var shared) -> ask(shared);
            case Recovery.KeepUp _ -> {
                retry.reset();
                follow(new Following(), PeerState.IN_SYNC, facts.head().lsn(), facts);
            }
            case Recovery.CatchUp _ -> {
                Session session = sessions.catchUp(channel, facts.head(), this);
                long headLsn = store.head().lsn();
                follow(new Recovering(session), PeerState.CATCHING_UP, headLsn, facts);
            }
            case Recovery.Rebuild decided -> rebuild(decided, facts.floor());
        }
    }

    private void follow(Stage next, PeerState shown, long liveAfterLsn, Facts facts) {
        stage = next;
        live = new LiveLane(channel, store, pacing, liveAfterLsn);
        show(shown);
        retention.noteFloor(replica(), null);
        sendLive(false);
        note(facts);
        sendNotice();
    }

    private void rebuild(Recovery.Rebuild decided, Position highest) {
        show(PeerState.REBUILDING);
        if (membership.isVoter(replica())) {
            stage = new AwaitingDemotion();
            return;
        }
        retention.noteFloor(replica(), decided.trusted().floor());
        var learner = new RebuildSession.Learner(decided.trusted(), decided.newestKept(), highest, superseded);
        stage = new Recovering(sessions.rebuild(channel, learner, this));
    }

    private void note(Facts facts) {
        if (!store.history().holds(facts.head())) {
            return;
        }
        heardLsn = facts.head().lsn();
        if (stage instanceof Recovering(RebuildSession rebuild)) {
            if (facts.session() == rebuild.id() && !facts.readyForQuorum()) {
                pinMoved(facts.floor().lsn());
            }
        } else if (facts.readyForQuorum() && !(stage instanceof Asking)) {
            durableLsn = facts.head().lsn();
            if (live != null) {
                live.acknowledge(durableLsn);
            }
            pinMoved(facts.floor().lsn());
            listener.peerAdvanced();
        }
    }

    private void note(Message.Room told) {
        boolean changed = told.full() != room.full();
        room = told;
        if (changed) {
            roomChanged();
            listener.peerChanged();
        }
    }

    private void show(PeerState shown) {
        if (shown == PeerState.UNREACHABLE) {
            absentAlarm.set(pacing.settings().absentDelay());
        } else {
            absentAlarm.cancel();
            absent = false;
        }
        if (state != shown) {
            if (state == PeerState.IN_SYNC) {
                leftSyncNanos = pacing.loop().nowNanos();
            }
            state = shown;
            listener.peerChanged();
        }
    }

    private @Nullable String recordedStoreId() {
        Authority authority = membership.authority();
        return authority.member(replica()).map(Authority.Member::storeId).orElse(null);
    }
}
