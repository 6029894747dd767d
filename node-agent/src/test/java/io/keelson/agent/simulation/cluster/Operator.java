package io.keelson.agent.simulation.cluster;

import io.keelson.agent.simulation.fake.Scheduler;
import io.keelson.authority.Plan;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;

/// Runs the shipped planner on a cache that lags, by a clock that is a little off, and writes what it decides.
public final class Operator {
    private final SimulatedCluster cluster;
    private final Map<ApiServer.Kind, Feed> watches = new EnumMap<>(ApiServer.Kind.class);
    private final Feed writes;
    private final Resources cache;
    private final long skewNanos;
    private final Set<String> destroyed = new HashSet<>();
    private long wakeNanos = Long.MAX_VALUE;
    private boolean busy;
    private boolean paused;

    Operator(SimulatedCluster cluster, long skewNanos) {
        this.cluster = cluster;
        this.skewNanos = skewNanos;
        cache = cluster.api().list();
        writes = cluster.api().feed(() -> !paused);
        for (ApiServer.Kind kind : ApiServer.Kind.values()) {
            watches.put(kind, cluster.api().feed(() -> !paused));
        }
    }

    /// A paused operator may be holding a write that it decided on long ago.
    public void setPaused(boolean nowPaused) {
        cluster.trace().note("an operator paused", nowPaused);
        paused = nowPaused;
        cluster.api().resume();
        wakeIn(0);
    }

    /// The watch of the Volume breaks.
    void interrupt() {
        destroyed.clear();
        send(ApiServer.Kind.VOLUME, view -> view.watchAnew(cluster.scheduler().nowNanos() + skewNanos));
    }

    void send(ApiServer.Kind kind, Consumer<Resources> update) {
        watches.get(kind).add(() -> {
            update.accept(cache);
            wakeIn(0);
        });
    }

    private void wakeIn(long delayNanos) {
        long dueNanos = cluster.scheduler().nowNanos() + delayNanos;
        if (dueNanos < wakeNanos) {
            wakeNanos = dueNanos;
            cluster.scheduler().after(delayNanos, () -> {
                if (wakeNanos == dueNanos) {
                    wakeNanos = Long.MAX_VALUE;
                    reconcile();
                }
            });
        }
    }

    private void reconcile() {
        if (busy || paused) {
            return;
        }
        Resources.Volume observed = cache.volume;
        Plan plan = decide();
        if (Objects.equals(plan.authority(), observed.authority()) && Resources.callsRoll(plan) == cache.rollCall) {
            finish(plan);
            return;
        }
        busy = true;
        writes.add(() -> {
            busy = false;
            if (cluster.api().write(observed.version(), plan)) {
                finish(plan);
            } else if (cache.volume.version() != observed.version()) {
                wakeIn(0);
            }
        });
    }

    private Plan decide() {
        Plan plan = plan(cache);
        return plan.reinstates() ? plan(cache.withAnswersOf(cluster.api().list())) : plan;
    }

    private Plan plan(Resources view) {
        Scheduler scheduler = cluster.scheduler();
        return view.plan(
                scheduler.nowNanos() + skewNanos,
                scheduler.random(),
                cluster.shape().planner());
    }

    private void finish(Plan plan) {
        for (String replica : plan.destroy()) {
            if (destroyed.add(replica)) {
                cluster.machineOf(replica).orderDestroyed(replica);
            }
        }
        if (plan.lookAgainIn() != null) {
            wakeIn(plan.lookAgainIn().toNanos());
        }
    }
}
