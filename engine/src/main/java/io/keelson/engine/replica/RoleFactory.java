package io.keelson.engine.replica;

import io.keelson.authority.Authority;
import io.keelson.engine.client.ClientPort;
import io.keelson.engine.fill.ImageImport;
import io.keelson.engine.fill.Restore;
import io.keelson.engine.flow.JobQueue;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.host.Turns;
import io.keelson.engine.log.LogDriver;
import io.keelson.engine.repair.RepairResponder;
import io.keelson.engine.repair.Repairer;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.repair.ScrubPacer;
import io.keelson.engine.resync.Session;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.resync.Sessions;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Channel;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Outbox;
import java.util.List;
import java.util.function.Consumer;

/// Puts together the parts of a primary or a follower, and holds what the replicas of a node share for that.
public final class RoleFactory {
    private final String node;
    private final Outbox outbox;
    private final Pacing pacing;
    private final ScrubPacer scrubs;
    private final Consumer<SessionReport> onSession;
    private final Consumer<RotFinding> onRot;
    private final JobQueue rebuildsOut;
    private final JobQueue rebuildsIn;
    private final JobQueue restores;

    public RoleFactory(
            String node,
            Outbox outbox,
            Pacing pacing,
            ScrubPacer scrubs,
            Consumer<SessionReport> onSession,
            Consumer<RotFinding> onRot) {
        this.node = node;
        this.outbox = outbox;
        this.pacing = pacing;
        this.scrubs = scrubs;
        this.onSession = onSession;
        this.onRot = onRot;
        this.rebuildsOut = new JobQueue(pacing.loop(), pacing.settings().maxRebuilds());
        this.rebuildsIn = new JobQueue(pacing.loop(), pacing.settings().maxRebuilds());
        this.restores = new JobQueue(pacing.loop(), pacing.settings().maxRebuilds());
    }

    /// @param onChange hears, from a later turn on, when the replica's report may have changed
    Leader lead(String replica, Authority authority, Store store, Runnable onChange) {
        LogDriver log = LogDriver.create(replica, authority, store, outbox, pacing, onChange);
        Channel self = Channel.to(outbox, node, authority, replica, authority.epoch());
        var repairer = new Repairer(replica, log, responder(store));
        var clients = new ClientPort(log, store, pacing, repairer);
        var snapshots = new SnapshotKeeper(
                log,
                store,
                pacing.loop(),
                origin -> origin.fromImport()
                        ? new ImageImport(log, store, pacing, onChange)
                        : new Restore(log, store, self, pacing, restores, onChange),
                onChange);
        List.of(clients, snapshots, repairer).forEach(log::subscribe);
        log.start(new Sessions(new Session.Setup(store, pacing, repairer, onSession), rebuildsOut));
        return new Leader(store, outbox, log, clients, snapshots, repairer);
    }

    /// @param first the frame by which the primary on `leadingNode` has made itself known
    Follower follow(String leadingNode, Envelope first, Store store, Turns turns, Runnable onChange) {
        Channel primary = Channel.back(outbox, leadingNode, first);
        return new Follower(primary, store, turns, pacing, rebuildsIn, responder(store), onChange);
    }

    private RepairResponder responder(Store store) {
        return new RepairResponder(store, pacing, scrubs, onRot);
    }
}
