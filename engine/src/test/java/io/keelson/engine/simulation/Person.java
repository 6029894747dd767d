package io.keelson.engine.simulation;

import io.keelson.authority.Authority;
import io.keelson.authority.SalvageOrder;
import io.keelson.authority.plan.VolumeRequest.ReplicaRequest;
import io.keelson.engine.repair.ScrubProgress;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.simulation.cluster.ApiServer;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.cluster.Scrubs;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Watcher;
import io.keelson.engine.simulation.fake.Scheduler;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Edits the resources, as a user may at any time.
final class Person implements Watcher {
    private static final int MOST_REPLICAS = 5;

    private final SimulatedCluster cluster;
    private final Scheduler scheduler;
    private final ApiServer api;
    private final Losses losses;
    private final Archivist archivist;
    private Runnable cancelLatestSession = () -> {};

    Person(SimulatedCluster cluster, Losses losses) {
        this.cluster = cluster;
        this.scheduler = cluster.scheduler();
        this.api = cluster.api();
        this.losses = losses;
        this.archivist = new Archivist(cluster);
        cluster.watch(this);
    }

    @Override
    public void sessionReported(String node, SessionReport report) {
        cancelLatestSession = () -> cluster.machine(node)
                .agent()
                .deliver(agent -> agent.cancelSession(report.volumeId(), report.epoch(), report.session()));
    }

    /// Returns false for a fault that is not a person's doing.
    boolean act(Fault action, Machine about) {
        Optional<String> replica = api.authority().members().stream()
                .filter(member -> member.node().equals(about.name()))
                .map(Authority.Member::replica)
                .findFirst();
        switch (action) {
            case MOVE_ATTACHMENT -> moveAttachment();
            case CHANGE_REPLICAS -> changeReplicas();
            case REPLACE -> replica.ifPresent(name -> api.request(name, ReplicaRequest.REPLACE));
            case DELETE_REPLICA -> replica.ifPresent(name -> api.request(name, ReplicaRequest.DELETE));
            case PROMOTE -> api.edit(spec -> spec.promoted = scheduler.oneIn(2) ? replica.orElse(null) : newestVoter());
            case CANCEL_SESSION -> cancelLatestSession.run();
            case SCRUB -> new Scrubs(cluster).start(ScrubProgress.START, scheduler.oneIn(2));
            case SALVAGE -> replica.ifPresent(this::salvage);
            default -> {
                return archivist.act(action);
            }
        }
        return true;
    }

    Archivist archivist() {
        return archivist;
    }

    void attachAnywhere() {
        if (api.spec().attachTo() == null) {
            api.edit(spec -> spec.attachTo = scheduler.pick(cluster.machines()).name());
        }
    }

    /// A refused order has to be withdrawn before it is given again.
    void salvageIfOwed() {
        if (api.spec().salvage() != null) {
            api.edit(spec -> spec.salvage = null);
        } else {
            losses.survivor().ifPresent(this::salvage);
        }
    }

    private void salvage(String replica) {
        if (losses.maySalvageFrom(replica)) {
            api.edit(spec ->
                    spec.salvage = new SalvageOrder(replica, api.authority().epoch()));
        }
    }

    private @Nullable String newestVoter() {
        return api.authority().voters().isEmpty()
                ? null
                : api.authority().voters().getLast();
    }

    private void moveAttachment() {
        api.edit(spec -> spec.attachTo =
                scheduler.oneIn(8) ? null : scheduler.pick(cluster.machines()).name());
    }

    /// One node stays spare, so that a replacement always has somewhere to go.
    private void changeReplicas() {
        api.edit(spec -> {
            spec.replicas = scheduler
                            .random()
                            .nextInt(Math.min(MOST_REPLICAS, cluster.machines().size() - 1))
                    + 1;
            spec.minReplicas = scheduler.oneIn(3) ? scheduler.random().nextInt(spec.replicas) + 1 : null;
        });
    }
}
