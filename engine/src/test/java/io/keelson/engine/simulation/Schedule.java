package io.keelson.engine.simulation;

import io.keelson.authority.Authority;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.fake.Scheduler;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Decides which fault comes next, when and where.
final class Schedule {
    private static final List<Duration> GAPS =
            List.of(Duration.ofMillis(2), Duration.ofMillis(30), Duration.ofMillis(500), Duration.ofSeconds(4));
    private static final Duration LONGEST_AMBUSH = Duration.ofSeconds(7);

    private final SimulatedCluster cluster;
    private final Scheduler scheduler;
    private final Workload workload;
    private final Saboteur saboteur;
    private final Person person;
    private final Theme theme;
    private int triggersSeen;
    private @Nullable String triggeredAt;

    Schedule(SimulatedCluster cluster, Paths paths, Workload workload, Saboteur saboteur, Person person) {
        this.cluster = cluster;
        this.scheduler = cluster.scheduler();
        this.workload = workload;
        this.saboteur = saboteur;
        this.person = person;
        theme = Theme.random(scheduler);
        cluster.trace().note("theme", theme);
        paths.listen((path, node) -> {
            if (theme.triggers().contains(path)) {
                triggersSeen++;
                triggeredAt = node;
            }
        });
    }

    /// One or two openings under load, and then blows at the steps that follow from them.
    void episode() {
        for (int left = scheduler.random().nextInt(1, 3); left > 0; left--) {
            pause(scheduler.pick(GAPS));
            strike(scheduler.pick(theme.openings()), anyVictim());
            workload.burst(scheduler.random().nextInt(32));
        }
        for (int left = scheduler.random().nextInt(1, 4); left > 0 && awaitTrigger(); left--) {
            do {
                Machine victim = triggeredAt == null || scheduler.oneIn(2) ? anyVictim() : cluster.machine(triggeredAt);
                strike(scheduler.pick(theme.blows()), victim);
            } while (scheduler.oneIn(3));
        }
        pause(scheduler.pick(GAPS));
    }

    private void strike(Fault fault, Machine victim) {
        workload.burst(scheduler.random().nextInt(6));
        if (!scheduler.oneIn(3)) {
            pause(Duration.ofNanos(1L << scheduler.random().nextInt(14, 23)));
        }
        cluster.trace().note(victim.name(), "FAULT " + fault);
        if (!person.act(fault, victim)) {
            saboteur.inflict(fault, victim);
        }
        workload.burst(scheduler.random().nextInt(6));
    }

    /// Sometimes lets more triggers pass after the first, so that a blow falls well into a rebuild.
    private boolean awaitTrigger() {
        triggersSeen = 0;
        boolean triggered = scheduler.runUntil(LONGEST_AMBUSH, () -> triggersSeen > 0);
        int wanted = scheduler.oneIn(2) && theme.triggers().contains(Path.BASE_SENT)
                ? scheduler.random().nextInt(16)
                : 0;
        scheduler.runUntil(Duration.ofMillis(200), () -> triggersSeen >= wanted);
        return triggered;
    }

    private void pause(Duration longest) {
        scheduler.runFor(Duration.ofNanos(Latency.upTo(longest).next(scheduler)));
    }

    private Machine anyVictim() {
        Authority authority = cluster.api().authority();
        if (authority.primary() != null && scheduler.oneIn(4)) {
            return cluster.machine(authority.primary().node());
        }
        return authority.members().isEmpty() || scheduler.oneIn(6)
                ? scheduler.pick(cluster.machines())
                : cluster.machine(scheduler.pick(authority.members()).node());
    }
}
