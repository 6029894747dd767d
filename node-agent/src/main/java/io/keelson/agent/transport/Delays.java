package io.keelson.agent.transport;

import java.time.Duration;

/// The two longest delays of late. Each fades with age.
final class Delays {
    private static final double HALF_LIFE_NANOS = Duration.ofSeconds(30).toNanos();

    private double longestNanos;
    private double secondNanos;
    private long asOfNanos;

    Delays(long nowNanos) {
        asOfNanos = nowNanos;
    }

    void add(long delayNanos, long nowNanos) {
        fade(nowNanos);
        secondNanos = Math.max(secondNanos, Math.min(longestNanos, (double) delayNanos));
        longestNanos = Math.max(longestNanos, (double) delayNanos);
    }

    /// The longest that has happened twice. One alone, such as a hang, says little about the next.
    long recurringNanos(long nowNanos) {
        fade(nowNanos);
        return (long) secondNanos;
    }

    private void fade(long nowNanos) {
        double share = Math.pow(0.5, (double) (nowNanos - asOfNanos) / HALF_LIFE_NANOS);
        longestNanos *= share;
        secondNanos *= share;
        asOfNanos = nowNanos;
    }
}
