package io.keelson.engine.log;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Authority;
import io.keelson.authority.PeerState;
import io.keelson.authority.Position;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.SnapshotReport;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Deferred;
import io.keelson.engine.resync.Sessions;
import io.keelson.engine.store.Store;
import io.keelson.engine.store.StoreLog;
import io.keelson.engine.wire.Channel;
import io.keelson.engine.wire.Facts;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Outbox;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Leads one epoch: orders writes, sends them to the other replicas while its own disk writes them, and commits.
final class Primary implements LogDriver, Peer.Listener {
    private final String replica;
    private final long epoch;
    private final long epochStartLsn;
    private final Store store;
    private final Outbox outbox;
    private final Pacing pacing;
    private final Runnable onChange;
    private final Membership membership;
    private final Map<String, Peer> peers = new LinkedHashMap<>();
    private final WriteAdmission admission;
    private final Retention retention;
    private final List<Listener> listeners = new ArrayList<>();
    private final List<ChangeWatch> watches = new ArrayList<>();
    private final Deferred sending;
    private final Deferred review;
    private final Alarm notices;
    private @Nullable Sessions sessions;
    private boolean started;

    Primary(String replica, Authority authority, Store store, Outbox outbox, Pacing pacing, Runnable onChange) {
        this.replica = replica;
        this.epoch = authority.epoch();
        this.epochStartLsn = store.log().head().lsn() + 1;
        this.store = store;
        this.outbox = outbox;
        this.pacing = pacing;
        this.onChange = onChange;
        this.membership = new Membership(replica, authority);
        this.admission = new WriteAdmission(store, membership, peers.values());
        this.retention = new Retention(store.log(), this::scheduleNotices);
        this.sending = new Deferred(pacing.loop(), this::sendLive);
        this.review = new Deferred(pacing.loop(), this::reviewPeers);
        this.notices = new Alarm(pacing.loop(), this::sendNotices);
    }

    @Override
    public void start(Sessions sessions) {
        this.sessions = sessions;
        append(new Change.EpochStart());
        update(authority());
    }

    @Override
    public void stop() {
        sending.stop();
        review.stop();
        notices.cancel();
        listeners.forEach(Listener::ended);
        peers.values().forEach(peer -> peer.stop("the epoch has ended"));
    }

    @Override
    public void subscribe(Listener listener) {
        listeners.add(listener);
    }

    @Override
    public long append(Change change) {
        sending.schedule();
        var position = new Position(epoch, store.log().head().lsn() + 1);
        store.log().append(new WalRecord(position, change));
        if (!watches.isEmpty()) {
            watches.forEach(watch -> watch.note(change));
        }
        return position.lsn();
    }

    @Override
    public void receive(String node, String sender, Message.ToLog message) {
        Peer peer = peers.get(sender);
        if (peer != null && peer.node().equals(node)) {
            peer.receive(message);
        }
    }

    @Override
    public void storeAdvanced() {
        retention.note(replica, store.log().settledLsn());
        commit();
    }

    @Override
    public void peerAdvanced() {
        commit();
    }

    /// Commits what a write quorum holds, but only behind a record of this epoch (A2): an older record on a quorum
    /// can still lose an election to a log with a later epoch.
    private void commit() {
        long held = membership.heldByWriteQuorum(this::durableLsn);
        if (held >= epochStartLsn && held > store.log().committedLsn()) {
            store.log().commit(store.log().history().positionAt(held));
            if (!started) {
                started = true;
                store.update(superblock -> superblock.withTornTail(false), onChange);
                onChange.run();
            }
            listeners.forEach(Listener::committed);
            peers.values().forEach(Peer::committed);
            scheduleNotices();
        }
        if (membership.proposeIfHeld(Math.max(store.log().committedLsn(), epochStartLsn), this::durableLsn)) {
            onChange.run();
        }
    }

    @Override
    public void update(Authority latest) {
        membership.update(latest);
        for (Peer peer : List.copyOf(peers.values())) {
            if (latest.member(peer.replica()).isEmpty()) {
                peers.remove(peer.replica());
                peer.stop("the replica was retired");
            }
        }
        for (Authority.Member member : latest.members()) {
            if (!member.replica().equals(replica) && !peers.containsKey(member.replica())) {
                Channel channel = Channel.to(outbox, member.node(), latest, member.replica(), epoch);
                peers.put(
                        member.replica(),
                        new Peer(channel, store.log(), pacing, membership, retention, requireNonNull(sessions), this));
            }
        }
        retention.follow(latest, replica);
        peers.values().forEach(Peer::reconsider);
        listeners.forEach(Listener::authorityChanged);
        review.schedule();
    }

    @Override
    public void linkChanged(String node) {
        peers.values().stream().filter(peer -> peer.node().equals(node)).forEach(Peer::linkChanged);
    }

    @Override
    public void roomChanged() {
        review.schedule();
    }

    @Override
    public void peerChanged() {
        review.schedule();
    }

    @Override
    public void cancelSession(long session) {
        peers.values().forEach(peer -> peer.cancel(session));
    }

    @Override
    public Recovery decide(Peer peer, Facts facts) {
        StoreLog own = store.log();
        long head = own.head().lsn();
        // The epoch-start record alone is not worth a session, while it is still in memory.
        boolean onlyStart = head == epochStartLsn && own.appliedLsn() < head;
        long liveAfterLsn = onlyStart ? head - 1 : head;
        var log = new Recovery.Log(
                own.history(), store.views().snapshots(), own.retainedAfterLsn(), liveAfterLsn, own.committedLsn());
        return Recovery.decide(facts, membership.isVoter(peer.replica()), log);
    }

    @Override
    public Recovery fit(Recovery recovery, Facts facts, Message.Room room) {
        return admission.fit(recovery, facts, room);
    }

    @Override
    public Authority authority() {
        return membership.authority();
    }

    @Override
    public long committedLsn() {
        return store.log().committedLsn();
    }

    @Override
    public boolean isAllCommitted() {
        return started && store.log().committedLsn() == store.log().head().lsn();
    }

    @Override
    public boolean isBatchOpen() {
        return sending.isScheduled() || isAllCommitted();
    }

    @Override
    public boolean hasRoom() {
        return admission.hasRoom();
    }

    @Override
    public boolean admit() {
        return admission.admit();
    }

    @Override
    public long longestBacklogBytes() {
        return peers.values().stream().mapToLong(Peer::backlogBytes).max().orElse(0);
    }

    @Override
    public ChangeWatch watch() {
        var watch = new ChangeWatch(watches::remove);
        watches.add(watch);
        StoreLog log = store.log();
        if (log.committedLsn() < log.head().lsn()) {
            log.recentRecords(log.committedLsn(), log.head().lsn(), Integer.MAX_VALUE)
                    .forEach(record -> watch.note(record.change()));
        }
        return watch;
    }

    @Override
    public List<PeerStatus> peers() {
        return peers.values().stream().map(Peer::status).toList();
    }

    @Override
    public ReplicaReport.Leadership leadership(@Nullable SnapshotReport snapshots) {
        boolean quorumInReach = membership.heldByWriteQuorum(name -> isInReach(name) ? 0 : -1) == 0;
        return new ReplicaReport.Leadership(
                epoch, started && quorumInReach, peerStates(), membership.proposal(), snapshots);
    }

    /// Looks at the voters again, after a change in how the replicas stand.
    private void reviewPeers() {
        Map<String, PeerState> states = peerStates();
        states.put(replica, PeerState.IN_SYNC);
        Stream<Peer> absent = peers.values().stream().filter(Peer::isAbsent);
        membership.prepare(states, absent.map(Peer::replica).collect(Collectors.toSet()));
        admission.review();
        listeners.forEach(Listener::peersChanged);
        peers.values().forEach(Peer::reconsider);
        commit();
        onChange.run();
    }

    private void sendLive() {
        peers.values().forEach(peer -> peer.sendLive(isSpare(peer)));
    }

    /// Whether the replicas that are ahead of `peer`, or level with it and earlier in order, make a write quorum
    /// without it. One that falls behind `peer` thus changes places with it.
    private boolean isSpare(Peer peer) {
        return membership.heldByWriteQuorum(name -> isAhead(name, peer) ? 0 : -1) == 0;
    }

    private boolean isAhead(String name, Peer peer) {
        int lead = Long.compare(durableLsn(name), peer.durableLsn());
        return name.equals(replica) || lead > 0 || (lead == 0 && name.compareTo(peer.replica()) < 0);
    }

    private void scheduleNotices() {
        notices.set(pacing.settings().noticeDelay());
    }

    private void sendNotices() {
        retention.publish();
        peers.values().forEach(Peer::sendNotice);
    }

    private Map<String, PeerState> peerStates() {
        var states = new TreeMap<String, PeerState>();
        peers.forEach((name, peer) -> states.put(name, peer.state()));
        return states;
    }

    private long durableLsn(String name) {
        Peer peer = peers.get(name);
        if (peer != null) {
            return peer.durableLsn();
        }
        return name.equals(replica) ? store.log().durableLsn() : -1;
    }

    private boolean isInReach(String name) {
        Peer peer = peers.get(name);
        return peer == null || peer.isInReach();
    }
}
