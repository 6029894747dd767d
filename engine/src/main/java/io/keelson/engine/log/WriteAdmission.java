package io.keelson.engine.log;

import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Facts;
import io.keelson.engine.wire.Message;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/// What a primary does about full disks.
///
/// While `minReplicas` voters have room, writes go on without the full replicas. Otherwise no data enters the log,
/// and the full replicas stay in step, so that trims and elections still find their quorum.
final class WriteAdmission {
    private final Store store;
    private final Membership membership;
    private final Collection<Peer> peers;
    private boolean held;

    /// @param peers a live view
    WriteAdmission(Store store, Membership membership, Collection<Peer> peers) {
        this.store = store;
        this.membership = membership;
        this.peers = peers;
    }

    boolean hasRoom() {
        return !store.space().isFull() && (!isAnyFull() || othersHaveRoom());
    }

    /// Returns whether a write may be appended now, and leaves out the replicas that have no room for it.
    boolean admit() {
        if (!hasRoom()) {
            return false;
        }
        if (isAnyFull()) {
            peers.stream().filter(Peer::isFull).forEach(Peer::setAside);
        }
        return true;
    }

    /// Called after any change in the replicas or their room.
    void review() {
        boolean wasHeld = held;
        held = !hasRoom();
        if (held && !wasHeld) {
            peers.stream().filter(Peer::isFull).forEach(Peer::roomChanged);
        }
    }

    /// A catch-up replays writes before the trims that undid them, so a replica may lack the room for it although
    /// the volume has shrunk. Its stale data then makes way for a full copy.
    Recovery fit(Recovery recovery, Facts facts, Message.Room room) {
        boolean replaysWrites = room.full()
                && recovery instanceof Recovery.CatchUp
                && facts.head().lsn() < store.log().lastWriteLsn();
        if ((replaysWrites || recovery instanceof Recovery.Rebuild)
                && room.bytesIfEmptied() >= 0
                && room.bytesIfEmptied() >= store.views().storedBytes()) {
            return new Recovery.Rebuild(RebuildProgress.NOTHING, 0);
        }
        return replaysWrites && hasRoom() ? new Recovery.AwaitRoom() : recovery;
    }

    private boolean isAnyFull() {
        for (Peer peer : peers) {
            if (peer.isFull()) {
                return true;
            }
        }
        return false;
    }

    private boolean othersHaveRoom() {
        List<Peer> voters = peers.stream()
                .filter(peer -> membership.isVoter(peer.replica()))
                .toList();
        Stream<Peer> roomy = voters.stream().filter(peer -> peer.isInReach() && !peer.isFull());
        return voters.stream().noneMatch(Peer::isFull) || membership.areEnoughWithPrimary(roomy.map(Peer::replica));
    }
}
