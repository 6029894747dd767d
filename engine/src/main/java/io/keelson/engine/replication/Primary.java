package io.keelson.engine.replication;

import io.keelson.authority.Authority;
import io.keelson.authority.PeerState;
import io.keelson.authority.Position;
import io.keelson.authority.ReplicaReport;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Records;
import io.keelson.engine.wire.Refusal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/// Leads one epoch: orders writes, sends them to the other replicas while its own disk writes them, and commits.
final class Primary {

    final NodeServices services;
    final Store store;
    final long epoch;
    final WriteAdmission admission;
    final Integrity integrity;
    final SnapshotKeeper snapshots;
    final NeedsKeeper needs;

    private final String replica;
    private final Runnable onChange;
    private final Membership membership;
    private final Map<String, Peer> peers = new LinkedHashMap<>();
    private final ClientPort clients;
    private final Alarm noticeAlarm;
    private final long epochStartLsn;

    private long lastSession;

    private boolean started;
    private boolean sendScheduled;
    private boolean reviewScheduled;
    private boolean stopped;

    Primary(NodeServices services, String replica, Store store, Authority authority, Runnable onChange) {
        this.services = services;
        this.replica = replica;
        this.store = store;
        this.epoch = authority.epoch();
        this.onChange = onChange;
        this.membership = new Membership(replica, authority);
        this.epochStartLsn = store.head().lsn() + 1;
        this.integrity = new Integrity(this, replica, peers.values());
        this.admission = new WriteAdmission(this, peers.values());
        this.clients = new ClientPort(this, replica);
        this.snapshots = new SnapshotKeeper(this, replica, epochStartLsn, onChange);
        this.noticeAlarm = new Alarm(services.loop(), this::sendNotices);
        this.needs = new NeedsKeeper(store, this::scheduleNotices);
    }

    void start() {
        append(new Change.EpochStart());
        update(authority());
    }

    void stop() {
        stopped = true;
        noticeAlarm.cancel();
        clients.stop();
        snapshots.stop();
        integrity.stop();
        peers.values().forEach(peer -> peer.stop("the epoch has ended"));
    }

    Authority authority() {
        return membership.authority();
    }

    ClientPort clients() {
        return clients;
    }

    /// Takes a later authority of the same epoch.
    void update(Authority latest) {
        membership.update(latest);
        for (Peer peer : List.copyOf(peers.values())) {
            if (latest.member(peer.replica).isEmpty()) {
                peers.remove(peer.replica);
                peer.stop("the replica was retired");
            }
        }
        for (Authority.Member member : latest.members()) {
            if (!member.replica().equals(replica) && !peers.containsKey(member.replica())) {
                peers.put(member.replica(), new Peer(this, member.replica(), member.node()));
            }
        }
        needs.follow(latest, replica);
        peers.values().forEach(Peer::reconsider);
        snapshots.authorityChanged();
        review();
    }

    void linkChanged(String node) {
        peers.values().stream().filter(peer -> peer.node.equals(node)).forEach(Peer::linkChanged);
        clients.linkChanged(node);
        snapshots.linkChanged(node);
    }

    /// Returns why the frame, which is of this epoch, is refused, or null if it was taken.
    @Nullable
    Refusal receive(String node, Envelope envelope) {
        if (envelope.message() instanceof Message.FromAttachment message) {
            return clients.receive(node, message);
        }
        if (envelope.message() instanceof Message.ToPrimary message) {
            Peer peer = peers.get(envelope.replica());
            if (peer != null && peer.node.equals(node)) {
                peer.receive(message);
            }
        } else if (envelope.message() instanceof Message.FromSource message) {
            snapshots.receive(node, message);
        }
        return null;
    }

    void cancelSession(long session) {
        peers.values().forEach(peer -> peer.cancel(session));
    }

    ReplicaReport.Leadership leadership() {
        var states = new TreeMap<String, PeerState>();
        peers.forEach((name, peer) -> states.put(name, peer.state()));
        boolean quorumInReach = membership.heldByWriteQuorum(name -> isInReach(name) ? 0 : -1) == 0;
        return new ReplicaReport.Leadership(
                epoch, started && quorumInReach, states, membership.proposal(), snapshots.report());
    }

    PrimaryFigures figures() {
        return new PrimaryFigures(
                store.dataBytes(),
                store.snapshots().totalBytes(),
                peers.values().stream()
                        .map(peer -> peer.lag(needs.of(peer.replica)))
                        .toList());
    }

    /// Whether a record appended now would go out with the others of this turn, or be the only ones in flight.
    boolean isBatchOpen() {
        return sendScheduled || isAllCommitted();
    }

    long append(Change change) {
        scheduleSend();
        var position = new Position(epoch, store.head().lsn() + 1);
        store.append(new WalRecord(position, change));
        integrity.appended(change);
        return position.lsn();
    }

    /// Whether all that was appended in this epoch, its first record included, is committed.
    boolean isAllCommitted() {
        return started && store.committedLsn() == store.head().lsn();
    }

    void storeAdvanced() {

        needs.note(replica, store.settledLsn());
        commit();
    }

    /// Commits what a write quorum holds, but only behind a record of this epoch (A2): an older record on a quorum
    /// can still lose an election to a log with a later epoch.
    void commit() {
        long held = membership.heldByWriteQuorum(this::durableLsn);
        if (held >= epochStartLsn && held > store.committedLsn()) {
            store.commit(store.history().positionAt(held));
            if (!started) {
                started = true;
                store.update(superblock -> superblock.withTornTail(false), onChange);
                onChange.run();
            }
            clients.committed();
            snapshots.committed();
            peers.values().forEach(Peer::committed);
            scheduleNotices();
        }
        if (membership.proposeIfHeld(Math.max(store.committedLsn(), epochStartLsn), this::durableLsn)) {
            onChange.run();
        }
    }

    /// Looks at the voters again, after a change in how the replicas stand.
    void review() {
        if (!reviewScheduled) {
            reviewScheduled = true;
            services.loop().soon(() -> {
                reviewScheduled = false;
                if (!stopped) {
                    prepareVoters();
                }
            });
        }
    }

    boolean isVoter(String name) {
        return membership.isVoter(name);
    }

    /// Whether the replicas that are ahead of `peer`, or level with it and earlier in order, make a write quorum
    /// without it. One that falls behind `peer` thus changes places with it.
    boolean isSpare(Peer peer) {
        return membership.heldByWriteQuorum(name -> {
                    int lead = Long.compare(durableLsn(name), peer.durableLsn());
                    return name.equals(replica) || lead > 0 || (lead == 0 && name.compareTo(peer.replica) < 0) ? 0 : -1;
                })
                == 0;
    }

    long longestBacklogBytes() {
        return peers.values().stream().mapToLong(Peer::backlogBytes).max().orElse(0);
    }

    int copiesInSync() {
        return 1
                + (int) peers.values().stream()
                        .filter(peer -> peer.state() == PeerState.IN_SYNC)
                        .count();
    }

    long nextSession() {
        return ++lastSession;
    }

    Recovery.Log log() {
        long head = store.head().lsn();
        // The epoch-start record alone is not worth a session, while it is still in memory.
        boolean onlyStart = head == epochStartLsn && store.appliedLsn() < head;
        return new Recovery.Log(
                store.history(),
                store.snapshots().list(),
                store.retainedAfterLsn(),
                onlyStart ? head - 1 : head,
                store.committedLsn());
    }

    /// `list` with the commit position, as far as the receiver will hold it.
    Records records(long afterLsn, List<WalRecord> list) {
        long commit = Math.min(store.committedLsn(), afterLsn + list.size());
        return new Records(
                store.history().positionAt(afterLsn), list, store.history().positionAt(commit));
    }

    private void scheduleNotices() {
        noticeAlarm.set(services.settings().noticeDelay());
    }

    private void sendNotices() {
        needs.publish();
        peers.values().forEach(Peer::sendNotice);
    }

    private void prepareVoters() {
        var states = new TreeMap<>(Map.of(replica, PeerState.IN_SYNC));
        var absent = new TreeSet<String>();
        peers.forEach((name, peer) -> {
            states.put(name, peer.state());
            if (peer.isAbsent()) {
                absent.add(name);
            }
        });
        integrity.peersChanged();
        membership.prepare(states, absent);
        admission.review();
        peers.values().forEach(Peer::reconsider);
        commit();
        onChange.run();
    }

    private void scheduleSend() {
        if (!sendScheduled) {
            sendScheduled = true;
            services.loop().soon(this::sendLive);
        }
    }

    private void sendLive() {
        sendScheduled = false;

        if (!stopped) {
            peers.values().forEach(Peer::sendLive);
        }
    }

    private long durableLsn(String name) {
        Peer peer = peers.get(name);
        if (peer != null) {
            return peer.durableLsn();
        }
        return name.equals(replica) ? store.durableLsn() : -1;
    }

    private boolean isInReach(String name) {
        Peer peer = peers.get(name);
        return peer == null || peer.isInReach();
    }
}
