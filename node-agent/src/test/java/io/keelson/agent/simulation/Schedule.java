package io.keelson.agent.simulation;

import io.keelson.agent.simulation.cluster.Machine;
import io.keelson.agent.simulation.cluster.SimulatedCluster;
import io.keelson.agent.simulation.fake.Latency;
import io.keelson.agent.simulation.fake.Scheduler;
import io.keelson.authority.Authority;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Decides which fault comes next, when and where.
///
/// Each run uses a few kinds of fault, and so uses them often. Many faults wait for a step of the protocol, and
/// strike the node that took it: the windows that matter are too short to hit by chance.
final class Schedule {
    private static final List<Duration> GAPS =
            List.of(Duration.ofMillis(2), Duration.ofMillis(30), Duration.ofMillis(500), Duration.ofSeconds(4));
    private static final Duration LONGEST_AMBUSH = Duration.ofSeconds(6);

    private final SimulatedCluster cluster;
    private final Scheduler scheduler;

    private final Workload workload;
    private final Saboteur saboteur;
    private final Person person;
    private final List<Fault> faults = new ArrayList<>();
    private final List<Path> triggers = new ArrayList<>();
    private boolean triggered;
    private @Nullable String triggeredAt;

    Schedule(SimulatedCluster cluster, Paths paths, Workload workload, Saboteur saboteur, Person person) {
        this.cluster = cluster;
        this.scheduler = cluster.scheduler();

        this.workload = workload;
        this.saboteur = saboteur;
        this.person = person;
        // Most of the protocol runs only after an absence.
        faults.add(scheduler.pick(List.of(Fault.KILL, Fault.POWER_CUT, Fault.ISOLATE, Fault.STRAND_PRIMARY)));
        for (Fault fault : Fault.values()) {
            // A salvage excuses lost writes, so most runs must do without.
            if (scheduler.oneIn(fault == Fault.SALVAGE || fault == Fault.DISASTER ? 16 : 4)) {
                faults.add(fault);
            }
        }
        IntStream.range(0, 4).forEach(_ -> triggers.add(scheduler.pick(Path.TRIGGERS)));
        paths.listen((path, node) -> {
            if (triggers.contains(path)) {
                triggered = true;
                triggeredAt = node;
            }
        });
        cluster.trace().note("faults", faults + " after " + triggers);
    }

    void strike() {
        Machine victim = scheduler.oneIn(2) ? awaitTrigger() : awaitTime();
        workload.burst(scheduler.random().nextInt(12));
        if (!scheduler.oneIn(3)) {
            scheduler.runFor(Duration.ofNanos(
                    scheduler.random().nextLong(1L << scheduler.random().nextInt(14, 23))));
        }
        Fault fault = scheduler.pick(faults);
        cluster.trace().note(victim.name(), "FAULT " + fault);
        if (!person.act(fault, victim)) {
            saboteur.inflict(fault, victim);
        }
        workload.burst(scheduler.random().nextInt(24));
    }

    private Machine awaitTime() {
        scheduler.runFor(Duration.ofNanos(Latency.upTo(scheduler.pick(GAPS)).next(scheduler)));
        return anyVictim();
    }

    private Machine awaitTrigger() {
        triggered = false;
        scheduler.runUntil(LONGEST_AMBUSH, () -> triggered);
        return triggeredAt == null || scheduler.oneIn(2) ? anyVictim() : cluster.machine(triggeredAt);
    }

    private Machine anyVictim() {
        Authority authority = cluster.api().authority();
        if (authority.primary() != null && scheduler.oneIn(3)) {
            return cluster.machine(authority.primary().node());
        }
        return authority.members().isEmpty() || scheduler.oneIn(4)
                ? scheduler.pick(cluster.machines())
                : cluster.machine(scheduler.pick(authority.members()).node());
    }
}
