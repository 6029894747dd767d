package io.keelson.kube.objects;

import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;

/// Times as Kubernetes writes them: RFC 3339, in whole seconds.
public final class Times {
    /// For waits within one process: it goes on evenly when the system's clock is set. Its times are no dates.
    public static final InstantSource MONOTONIC = () -> Instant.EPOCH.plusNanos(System.nanoTime());

    private Times() {}

    public static String format(Instant time) {
        return time.truncatedTo(ChronoUnit.SECONDS).toString();
    }

    public static String now() {
        return format(Instant.now());
    }
}
