package io.keelson.engine.log;

import io.keelson.authority.Authority;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.SnapshotReport;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.resync.Sessions;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Outbox;
import org.jspecify.annotations.Nullable;

/// The log as its replica sees it, which starts it, gives it all input, and ends it.
public interface LogDriver extends ReplicatedLog {
    /// @param onChange hears when [#leadership] may have changed
    static LogDriver create(
            String replica, Authority authority, Store store, Outbox outbox, Pacing pacing, Runnable onChange) {
        return new Primary(replica, authority, store, outbox, pacing, onChange);
    }

    /// Appends the epoch-start record, and asks the other replicas for their facts.
    void start(Sessions sessions);

    void stop();

    /// Takes a later authority of the same epoch.
    void update(Authority latest);

    void receive(String node, String replica, Message.ToLog message);

    void storeAdvanced();

    /// The primary's own disk has filled up, or found room.
    void roomChanged();

    void linkChanged(String node);

    void cancelSession(long session);

    ReplicaReport.Leadership leadership(@Nullable SnapshotReport snapshots);
}
