package io.keelson.engine.replication;

import io.keelson.engine.block.RecoveryPoints;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Records;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/// Sends one replica each record as it is appended, within a bounded window.
final class LiveLane {
    private final Peer peer;
    private final Primary primary;
    private final Deque<Sent> unacknowledged = new ArrayDeque<>();
    private long unacknowledgedBytes;
    private long sentLsn;
    private long noticedLsn = -1;
    private RecoveryPoints noticedNeeds = RecoveryPoints.NONE;

    private record Sent(long lastLsn, long bytes) {}

    LiveLane(Peer peer, long afterLsn) {
        this.peer = peer;
        this.primary = peer.primary;
        this.sentLsn = afterLsn;
    }

    /// Returns false if the replica has fallen too far behind to go on.
    boolean send() {
        ReplicationSettings settings = primary.services.settings();
        Store store = primary.store;
        while (sentLsn < store.head().lsn()) {
            if (unacknowledgedBytes >= settings.liveWindowBytes()
                    || primary.services.mustShed(unacknowledgedBytes)
                    || sentLsn < store.appliedLsn()) {
                return false;
            }
            store.readRecords(sentLsn, store.head().lsn(), settings.frameBytes(), list -> {
                Records records = primary.records(sentLsn, list);
                sentLsn = records.last().lsn();
                noticedLsn = records.commit().lsn();
                unacknowledged.addLast(new Sent(sentLsn, records.weight()));
                unacknowledgedBytes += unacknowledged.getLast().bytes;
                peer.sendRecords(new Message.WalData(records, null));
            });
        }
        return true;
    }

    /// Tells the replica what no record has: the commit position, and what the others need kept.
    void sendNotice() {
        Records none = primary.records(sentLsn, List.of());
        RecoveryPoints needs = primary.store.needs();
        if (none.commit().lsn() > noticedLsn || (unacknowledged.isEmpty() && !needs.equals(noticedNeeds))) {
            noticedLsn = none.commit().lsn();
            noticedNeeds = needs;
            peer.send(new Message.WalData(none, needs));
        }
    }

    long unacknowledgedBytes() {
        return unacknowledgedBytes;
    }

    void acknowledge(long durableLsn) {
        while (!unacknowledged.isEmpty() && unacknowledged.getFirst().lastLsn <= durableLsn) {
            unacknowledgedBytes -= unacknowledged.removeFirst().bytes;
        }
    }
}
