package io.keelson.engine.simulation.cluster;

import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Sightings;
import io.keelson.engine.simulation.fake.Scheduler;
import java.time.Duration;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;

/// Runs the shipped planner on a cache that lags, by a clock that may be far off, and writes what it decides.
public final class Operator {
    private final SimulatedCluster cluster;
    private final Map<ApiServer.Kind, Feed> watches = new EnumMap<>(ApiServer.Kind.class);
    private final Set<ApiServer.Kind> stalled = EnumSet.noneOf(ApiServer.Kind.class);
    private final Feed writes;
    private final Resources cache;
    private final long skewNanos;
    private final Set<String> destroyed = new HashSet<>();
    private final Sightings<Long> sightings;
    private final Wakeup wakeup;
    private boolean busy;
    private boolean paused;

    Operator(SimulatedCluster cluster, long skewNanos) {
        this.cluster = cluster;
        this.skewNanos = skewNanos;
        sightings = new Sightings<>(cluster.scheduler()::nowNanos);
        wakeup = new Wakeup(cluster.scheduler(), this::reconcile);
        cache = cluster.api().list();
        writes = cluster.api().feed(() -> !paused);
        for (ApiServer.Kind kind : ApiServer.Kind.values()) {
            watches.put(kind, cluster.api().feed(() -> !paused && !stalled.contains(kind)));
        }
    }

    /// A paused operator may be holding a write that it decided on long ago.
    public void setPaused(boolean nowPaused) {
        cluster.trace().note("an operator paused", nowPaused);
        paused = nowPaused;
        cluster.api().resume();
        wakeup.in(Duration.ZERO);
    }

    /// The operator goes on deciding, on what it last saw of this kind.
    public void stallWatch(ApiServer.Kind kind) {
        cluster.trace().note("an operator's watch stalled", kind);
        stalled.add(kind);
    }

    public void resumeWatch(ApiServer.Kind kind) {
        cluster.trace().note("an operator's watch resumed", kind);
        stalled.remove(kind);
        cluster.api().resume();
    }

    /// The watch of the Volume breaks.
    void interrupt() {
        destroyed.clear();
        send(ApiServer.Kind.VOLUME, view -> view.watchAnew(cluster.scheduler().nowNanos() + skewNanos));
    }

    void send(ApiServer.Kind kind, Consumer<Resources> update) {
        watches.get(kind).add(() -> {
            update.accept(cache);
            wakeup.in(Duration.ZERO);
        });
    }

    private void reconcile() {
        if (busy || paused) {
            return;
        }
        Resources.Volume observed = cache.volume;
        Plan plan = decide();
        if (Objects.equals(plan.authority(), observed.authority()) && Resources.underSurvey(plan) == cache.surveyed) {
            finish(plan);
            return;
        }
        busy = true;
        writes.add(() -> {
            busy = false;
            if (cluster.api().write(observed.version(), plan)) {
                finish(plan);
            } else if (cache.volume.version() != observed.version()) {
                wakeup.in(Duration.ZERO);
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
                sightings,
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
            wakeup.in(plan.lookAgainIn());
        }
    }
}
