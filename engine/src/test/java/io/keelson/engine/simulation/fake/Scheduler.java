package io.keelson.engine.simulation.fake;

import java.time.Duration;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;

/// The virtual clock and the one queue of events that a simulated world runs from. A seed decides everything.
public final class Scheduler {
    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private final RandomGenerator random;
    private long nowNanos;
    private long scheduled;

    public Scheduler(long seed) {
        random = new SplittableRandom(seed);
    }

    public RandomGenerator random() {
        return random;
    }

    public boolean oneIn(int chances) {
        return chances > 0 && random.nextInt(chances) == 0;
    }

    public <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    public long nowNanos() {
        return nowNanos;
    }

    public boolean idle() {
        return events.isEmpty();
    }

    /// Events that are due at the same time run in the order of the calls.
    public void after(long delayNanos, Runnable task) {
        events.add(new Event(nowNanos + Math.max(0, delayNanos), scheduled++, task));
    }

    /// Runs the next event, if one is due by `deadlineNanos`.
    public boolean step(long deadlineNanos) {
        Event next = events.peek();
        if (next == null || next.dueNanos > deadlineNanos) {
            return false;
        }
        events.remove();
        nowNanos = next.dueNanos;
        next.task.run();
        return true;
    }

    /// Returns whether `condition` came true within `limit`.
    public boolean runUntil(Duration limit, BooleanSupplier condition) {
        long deadlineNanos = nowNanos + limit.toNanos();
        while (!condition.getAsBoolean()) {
            if (!step(deadlineNanos)) {
                nowNanos = Math.max(nowNanos, deadlineNanos);
                return false;
            }
        }
        return true;
    }

    public void runFor(Duration time) {
        runUntil(time, () -> false);
    }

    private record Event(long dueNanos, long order, Runnable task) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return dueNanos != other.dueNanos
                    ? Long.compare(dueNanos, other.dueNanos)
                    : Long.compare(order, other.order);
        }
    }
}
