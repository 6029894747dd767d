package io.keelson.engine.replica;

import io.keelson.authority.ReplicaReport;
import io.keelson.engine.client.ClientPort;
import io.keelson.engine.fill.Fill;
import io.keelson.engine.log.LogDriver;
import io.keelson.engine.repair.Repairer;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Channel;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Outbox;
import java.util.Optional;

/// A replica as the primary of one epoch: the log and all that uses it. It only hands each input to its part.
public final class Leader implements Role {
    private final long epoch;
    private final Store store;
    private final Outbox outbox;
    private final LogDriver log;
    private final ClientPort clients;
    private final SnapshotKeeper snapshots;
    private final Repairer repairer;

    Leader(Store store, Outbox outbox, LogDriver log, ClientPort clients, SnapshotKeeper snapshots, Repairer repairer) {
        this.epoch = log.authority().epoch();
        this.store = store;
        this.outbox = outbox;
        this.log = log;
        this.clients = clients;
        this.snapshots = snapshots;
        this.repairer = repairer;
    }

    public long epoch() {
        return epoch;
    }

    LogDriver log() {
        return log;
    }

    public ClientPort clients() {
        return clients;
    }

    public Repairer repairer() {
        return repairer;
    }

    public Optional<Fill> fill() {
        return snapshots.fill();
    }

    /// Takes a frame of this epoch.
    void receive(String node, Envelope envelope) {
        switch (envelope.message()) {
            case Message.FromAttachment message -> {
                Channel back = Channel.back(outbox, node, envelope);
                Message.ToAttachment answer = clients.receive(new ClientPort.Client(node, back::send), message);
                if (answer != null) {
                    back.send(answer);
                    answer.release();
                }
            }
            case Message.ToLog message -> log.receive(node, envelope.replica(), message);
            case Message.RepairReply reply -> repairer.receive(node, envelope.replica(), reply);
            case Message.FromSource message -> fill().ifPresent(fill -> fill.receive(node, message));
            case Message.ToFollower _, Message.ToAttachment _, Message.ReadRange _ ->
                throw new IllegalArgumentException("not for a primary: " + envelope);
        }
    }

    void linkChanged(String node) {
        log.linkChanged(node);
        clients.linkChanged(node);
        fill().ifPresent(fill -> fill.linkChanged(node));
    }

    public void cancelSession(long session) {
        log.cancelSession(session);
    }

    ReplicaReport.Leadership leadership() {
        return log.leadership(snapshots.report());
    }

    public PrimaryFigures figures() {
        return new PrimaryFigures(
                store.views().dataBytes(),
                store.views().snapshotBytes(),
                log.peers().stream()
                        .map(peer -> new PrimaryFigures.Lag(
                                peer.replica(), peer.channel().node(), peer.lagRecords(), peer.lagNanos()))
                        .toList());
    }

    @Override
    public void storeAdvanced() {
        log.storeAdvanced();
    }

    @Override
    public void roomChanged() {
        log.roomChanged();
    }

    @Override
    public void stop() {
        log.stop();
    }
}
