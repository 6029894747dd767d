package io.keelson.engine.replication;

import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.wire.Facts;
import io.keelson.engine.wire.Message;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/// What a primary does about full disks.
///
/// While `minReplicas` voters have room, writes go on without the full replicas. Otherwise no data enters the log,
/// and the full replicas stay in step, so that trims and elections still find their quorum.
final class WriteAdmission {
    private final Primary primary;
    private final Collection<Peer> peers;

    /// What the replicas that lack room last said. It outlasts a broken link: silence makes no room.
    private final Map<String, Message.Room> cramped = new HashMap<>();

    private boolean held;

    WriteAdmission(Primary primary, Collection<Peer> peers) {
        this.primary = primary;
        this.peers = peers;
    }

    boolean hasRoom() {
        return !primary.store.room().isFull() && (cramped.isEmpty() || othersHaveRoom());
    }

    /// Returns whether a write may be appended now, and leaves out the replicas that have no room for it.
    boolean admit() {
        if (!hasRoom()) {
            return false;
        }
        if (!cramped.isEmpty()) {
            peers.stream().filter(this::isFull).forEach(Peer::setAside);
        }
        return true;
    }

    void note(Peer peer, Message.Room room) {
        boolean wasFull = isFull(peer);
        if (room.full() || room.bytesIfEmptied() >= 0) {
            cramped.put(peer.replica, room);
        } else {
            cramped.remove(peer.replica);
        }
        if (wasFull != room.full()) {
            peer.roomChanged();
            primary.review();
        }
    }

    /// Called after any change in the replicas or their room.
    void review() {
        cramped.keySet().removeIf(replica -> primary.authority().member(replica).isEmpty());
        boolean wasHeld = held;
        held = !hasRoom();
        if (!held) {
            primary.clients().roomFound();
        } else if (!wasHeld) {
            peers.stream().filter(this::isFull).forEach(Peer::roomChanged);
        }
    }

    /// A catch-up replays writes before the trims that undid them, so a replica may lack the room for it although
    /// the volume has shrunk. Its stale data then makes way for a full copy.
    Recovery adapt(Peer peer, Recovery recovery, Facts facts) {
        Message.Room room = cramped.get(peer.replica);
        if (room == null) {
            return recovery;
        }
        boolean replaysWrites = room.full()
                && recovery instanceof Recovery.CatchUp
                && facts.head().lsn() < primary.store.lastWriteLsn();
        if ((replaysWrites || recovery instanceof Recovery.Rebuild)
                && room.bytesIfEmptied() >= 0
                && room.bytesIfEmptied() >= primary.store.storedBytes()) {
            return new Recovery.Rebuild(RebuildProgress.NOTHING, 0);
        }
        return replaysWrites && hasRoom() ? new Recovery.AwaitRoom() : recovery;
    }

    private boolean othersHaveRoom() {
        int roomy = 1;
        boolean anyFull = false;
        for (Peer peer : peers) {
            if (primary.isVoter(peer.replica)) {
                anyFull |= isFull(peer);
                roomy += peer.isInReach() && !isFull(peer) ? 1 : 0;
            }
        }
        return !anyFull || roomy >= primary.authority().minReplicas();
    }

    private boolean isFull(Peer peer) {
        Message.Room room = cramped.get(peer.replica);
        return room != null && room.full();
    }
}
