package io.keelson.engine.simulation.fake;

import java.time.Duration;

/// A delay that is usually short and now and then very long.
///
/// @param slowOneIn 0 for never
public record Latency(long usualNanos, int slowOneIn, long slowNanos) {
    public static Latency upTo(Duration usual) {
        return new Latency(usual.toNanos(), 0, 0);
    }

    public Latency sometimes(int oneIn, Duration slow) {
        return new Latency(usualNanos, oneIn, slow.toNanos());
    }

    public long next(Scheduler scheduler) {
        return 1 + scheduler.random().nextLong(scheduler.oneIn(slowOneIn) ? slowNanos : usualNanos);
    }
}
