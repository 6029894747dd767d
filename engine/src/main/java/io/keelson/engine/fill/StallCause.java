package io.keelson.engine.fill;

import io.keelson.engine.host.Loop;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/// Why the filling of a volume gets nowhere, once that has lasted long enough to tell a person.
final class StallCause {
    /// A new volume's first requests often come before its links or its grant.
    private static final Duration GRACE_PERIOD = Duration.ofSeconds(3);
    /// Each source may fail in its own words, and each change of the cause is a write to the API server.
    private static final Duration UPDATE_DELAY = Duration.ofMinutes(1);

    private final Loop loop;
    private final Runnable onChange;
    private @Nullable String cause;
    private long dueNanos;

    StallCause(Loop loop, Runnable onChange) {
        this.loop = loop;
        this.onChange = onChange;
        this.dueNanos = loop.nowNanos() + GRACE_PERIOD.toNanos();
    }

    @Nullable
    String cause() {
        return cause;
    }

    /// Returns whether `problem` is now told as the cause.
    boolean failed(String problem) {
        if (loop.nowNanos() - dueNanos < 0) {
            return false;
        }
        dueNanos = loop.nowNanos() + UPDATE_DELAY.toNanos();
        cause = problem;
        loop.soon(onChange);
        return true;
    }

    void progressed() {
        dueNanos = loop.nowNanos() + GRACE_PERIOD.toNanos();
        if (cause != null) {
            cause = null;
            loop.soon(onChange);
        }
    }
}
