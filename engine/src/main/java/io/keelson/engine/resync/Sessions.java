package io.keelson.engine.resync;

import io.keelson.authority.Position;
import io.keelson.engine.flow.JobQueue;
import io.keelson.engine.wire.Channel;

/// Starts and numbers the sessions of one primary.
public final class Sessions {
    private final Session.Setup setup;
    private final JobQueue rebuilds;
    private long lastId;

    /// @param rebuilds those that this node sends
    public Sessions(Session.Setup setup, JobQueue rebuilds) {
        this.setup = setup;
        this.rebuilds = rebuilds;
    }

    public Session catchUp(Channel channel, Position pin, Session.Listener listener) {
        return new CatchUpSession(setup, ++lastId, channel, listener, pin);
    }

    public Session rebuild(Channel channel, RebuildSession.Learner learner, Session.Listener listener) {
        return new RebuildSession(setup, ++lastId, channel, listener, learner, rebuilds);
    }
}
