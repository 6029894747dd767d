package io.keelson.engine.resync;

import io.keelson.authority.Position;
import io.keelson.engine.flow.JobQueue;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Channel;
import java.util.function.Consumer;

/// Starts and numbers the sessions of one primary.
public final class Sessions {
    private final Store store;
    private final Pacing pacing;
    private final JobQueue rebuilds;
    private final Redundancy redundancy;
    private final Consumer<SessionReport> onReport;
    private long lastId;

    /// @param rebuilds those that this node sends
    public Sessions(
            Store store, Pacing pacing, JobQueue rebuilds, Redundancy redundancy, Consumer<SessionReport> onReport) {
        this.store = store;
        this.pacing = pacing;
        this.rebuilds = rebuilds;
        this.redundancy = redundancy;
        this.onReport = onReport;
    }

    public Session catchUp(Channel channel, Position pin, Session.Listener listener) {
        return new CatchUpSession(setup(channel, listener), pin);
    }

    public Session rebuild(Channel channel, RebuildSession.Learner learner, Session.Listener listener) {
        return new RebuildSession(setup(channel, listener), learner, rebuilds);
    }

    private Session.Setup setup(Channel channel, Session.Listener listener) {
        return new Session.Setup(++lastId, channel, store, pacing, redundancy, onReport, listener);
    }
}
