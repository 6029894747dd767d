package io.keelson.engine.resync;

import io.keelson.engine.flow.Pacing;
import io.keelson.engine.host.Turns;
import io.keelson.engine.store.StoreLog;
import io.keelson.engine.wire.Records;

/// Takes a primary's records into a follower's log, from whichever lane they come.
public final class LogReceiver {
    private final StoreLog store;
    private final Turns turns;
    private final long epoch;
    private final Pacing pacing;
    /// Appended since the store last had all of its log durable.
    private long backlogBytes;

    /// @param turns nothing is appended while one of them runs
    public LogReceiver(StoreLog store, Turns turns, long epoch, Pacing pacing) {
        this.store = store;
        this.turns = turns;
        this.epoch = epoch;
        this.pacing = pacing;
    }

    /// Appends records if they continue the log and memory allows, and returns whether it did. Refusing slows the
    /// primary, whose next question is answered only once the store has drained.
    public boolean offer(Records records) {
        if (store.durableLsn() == store.head().lsn()) {
            backlogBytes = 0;
        }
        return (records.list().isEmpty() || !pacing.mustShed(backlogBytes)) && append(records);
    }

    /// Appends records if they continue the log, and returns whether it did.
    boolean append(Records records) {
        if (!turns.isEmpty()
                || !records.previous().equals(store.head())
                || records.last().epoch() > epoch) {
            return false;
        }
        backlogBytes += records.weight();
        records.list().forEach(store::append);
        store.commit(records.commit());
        return true;
    }
}
