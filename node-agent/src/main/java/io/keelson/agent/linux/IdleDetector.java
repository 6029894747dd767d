package io.keelson.agent.linux;

import java.time.Duration;

/// Notices that a busy loop has become quiet. It needs no timer, since heartbeats keep even an idle loop turning.
final class IdleDetector {
    private static final long PERIOD_NANOS = Duration.ofSeconds(3).toNanos();

    /// In one period. Heartbeats and checks of the disks take far fewer.
    private static final int BUSY_TURNS = 1000;

    private long periodStartNanos = System.nanoTime();
    private int turns;
    private boolean wasBusy;

    /// Counts a turn that did work, and returns whether the loop has just become quiet.
    boolean turnWorked(long nowNanos) {
        turns++;
        if (nowNanos - periodStartNanos < PERIOD_NANOS) {
            return false;
        }
        boolean becameQuiet = wasBusy && turns < BUSY_TURNS;
        wasBusy = turns >= BUSY_TURNS;
        turns = 0;
        periodStartNanos = nowNanos;
        return becameQuiet;
    }
}
