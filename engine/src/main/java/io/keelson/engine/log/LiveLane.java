package io.keelson.engine.log;

import io.keelson.engine.block.RecoveryPoints;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.flow.ReplicationSettings;
import io.keelson.engine.store.StoreLog;
import io.keelson.engine.wire.Channel;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Records;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/// Sends one replica each record as it is appended, within a bounded window.
final class LiveLane {
    private final Channel channel;
    private final StoreLog store;
    private final Pacing pacing;
    private final Deque<Sent> unacknowledged = new ArrayDeque<>();
    private long unacknowledgedBytes;
    private long sentLsn;
    private long noticedLsn = -1;
    private RecoveryPoints noticedNeeds = RecoveryPoints.NONE;

    private record Sent(long lastLsn, long bytes) {}

    LiveLane(Channel channel, StoreLog store, Pacing pacing, long afterLsn) {
        this.channel = channel;
        this.store = store;
        this.pacing = pacing;
        this.sentLsn = afterLsn;
    }

    /// Returns false if the replica has fallen too far behind to go on.
    ///
    /// @param spare others make the quorum, so this replica can take records in larger batches, which cost less
    boolean send(boolean spare) {
        ReplicationSettings settings = pacing.settings();
        while (sentLsn < store.head().lsn()) {
            if (unacknowledgedBytes >= settings.liveWindowBytes()
                    || pacing.mustShed(unacknowledgedBytes)
                    || sentLsn < store.appliedLsn()) {
                return false;
            }
            send(store.recentRecords(sentLsn, store.head().lsn(), settings.frameBytes()), spare);
        }
        return true;
    }

    /// Tells the replica what no record has: the commit position, and what the others need kept.
    void sendNotice() {
        Records none = records(List.of());
        RecoveryPoints needs = store.recoveryPoints();
        if (none.commit().lsn() > noticedLsn || (unacknowledged.isEmpty() && !needs.equals(noticedNeeds))) {
            noticedLsn = none.commit().lsn();
            noticedNeeds = needs;
            channel.send(new Message.WalData(none, needs));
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

    private void send(List<WalRecord> list, boolean spare) {
        Records records = records(list);
        sentLsn = records.last().lsn();
        noticedLsn = records.commit().lsn();
        unacknowledged.addLast(new Sent(sentLsn, records.weight()));
        unacknowledgedBytes += unacknowledged.getLast().bytes;
        var data = new Message.WalData(records, null);
        if (spare) {
            channel.sendUnhurried(data);
        } else {
            channel.send(data);
        }
    }

    private Records records(List<WalRecord> list) {
        return Records.after(sentLsn, list, store.history(), store.committedLsn());
    }
}
