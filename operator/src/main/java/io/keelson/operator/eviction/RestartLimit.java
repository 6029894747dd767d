package io.keelson.operator.eviction;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/// Keeps a filesystem that fails after every mount from having its pods restarted without rest.
final class RestartLimit {
    static final int RESTARTS = 3;
    static final Duration WINDOW = Duration.ofMinutes(5);

    private final LongSupplier nanoClock;
    private final List<Restart> recent = new ArrayList<>();

    private record Restart(String volume, long nanos) {}

    RestartLimit(LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
    }

    synchronized boolean allows(String volume) {
        long now = nanoClock.getAsLong();
        recent.removeIf(restart -> now - restart.nanos >= WINDOW.toNanos());
        return recent.stream().filter(restart -> restart.volume.equals(volume)).count() < RESTARTS;
    }

    synchronized void count(String volume) {
        recent.add(new Restart(volume, nanoClock.getAsLong()));
    }
}
