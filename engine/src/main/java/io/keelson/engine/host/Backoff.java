package io.keelson.engine.host;

import java.time.Duration;

/// Retries a task after a delay that doubles, up to a limit.
public final class Backoff {
    private static final int DOUBLINGS = 5;

    private final Alarm alarm;
    private final Duration longest;
    private int attempts;

    public Backoff(Loop loop, Duration longest, Runnable task) {
        this.alarm = new Alarm(loop, task);
        this.longest = longest;
    }

    public void retry() {
        if (!alarm.isSet()) {
            alarm.set(longest.dividedBy(1L << (DOUBLINGS - attempts)));
            attempts = Math.min(DOUBLINGS, attempts + 1);
        }
    }

    public void cancel() {
        alarm.cancel();
    }

    /// The next retry is a quick one again.
    public void reset() {
        attempts = 0;
    }
}
