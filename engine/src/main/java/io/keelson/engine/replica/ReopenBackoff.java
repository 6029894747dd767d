package io.keelson.engine.replica;

import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Loop;
import java.time.Duration;

/// When to open a store again that its disk has failed. Opening replays the WAL, and so writes again all that a
/// failed sync may have dropped.
///
/// A store that opens and then fails again waits twice as long each time, so that one on a dying disk comes to stay
/// closed for long enough to be replaced.
final class ReopenBackoff {
    private static final Duration FIRST_WAIT = Duration.ofSeconds(5);
    private static final int MAX_DOUBLINGS = 5;
    private static final Duration RESET_AFTER = Duration.ofHours(1);

    private final Loop loop;
    private final Alarm alarm;
    private int doublings;
    private long failedNanos;

    ReopenBackoff(Loop loop, Runnable reopen) {
        this.loop = loop;
        this.alarm = new Alarm(loop, reopen);
    }

    void afterFailure(boolean wasOpen) {
        if (!wasOpen) {
            alarm.set(FIRST_WAIT);
            return;
        }
        if (loop.nowNanos() - failedNanos > RESET_AFTER.toNanos()) {
            doublings = 0;
        }
        failedNanos = loop.nowNanos();
        alarm.set(FIRST_WAIT.multipliedBy(1L << doublings));
        doublings = Math.min(doublings + 1, MAX_DOUBLINGS);
    }

    void cancel() {
        alarm.cancel();
    }
}
