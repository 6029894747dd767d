package io.keelson.engine.simulation.cluster;

import io.keelson.engine.simulation.fake.Scheduler;
import java.time.Duration;

/// Runs a reconciler at the earliest of the times that were asked for since it last ran.
final class Wakeup {
    private final Scheduler scheduler;
    private final Runnable task;
    private long earliestNanos = Long.MAX_VALUE;

    Wakeup(Scheduler scheduler, Runnable task) {
        this.scheduler = scheduler;
        this.task = task;
    }

    void in(Duration delay) {
        long dueNanos = scheduler.nowNanos() + delay.toNanos();
        if (dueNanos < earliestNanos) {
            earliestNanos = dueNanos;
            scheduler.after(delay.toNanos(), () -> {
                if (earliestNanos == dueNanos) {
                    earliestNanos = Long.MAX_VALUE;
                    task.run();
                }
            });
        }
    }
}
