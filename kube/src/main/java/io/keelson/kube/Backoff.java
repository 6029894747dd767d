package io.keelson.kube;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/// Pauses that double up to a limit. Each is cut by up to half at random, so that processes do not retry in step.
public final class Backoff {
    private static final Duration FIRST = Duration.ofMillis(100);

    private final Duration longest;
    private Duration step = FIRST;

    public Backoff(Duration longest) {
        this.longest = longest;
    }

    public synchronized Duration next() {
        long nanos = Math.min(step.toNanos(), longest.toNanos());
        step = Duration.ofNanos(2 * nanos);
        return Duration.ofNanos(ThreadLocalRandom.current().nextLong(nanos / 2, nanos + 1));
    }

    public synchronized void reset() {
        step = FIRST;
    }
}
