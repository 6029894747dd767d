package io.keelson.agent.transport;

import java.time.Duration;

/// Decides when one peer has been silent for too long. The limit rests at a floor while its link is calm, and rises
/// with the delays of its heartbeats and with the stalls of this process. It outlives the peer's links.
///
/// A wrong verdict costs an election and never data, so this is about pauses alone.
public final class SilenceLimit {
    public static final Duration DEFAULT_FLOOR = Duration.ofMillis(600);

    /// Two heartbeats.
    public static final Duration LOWEST_FLOOR = Duration.ofMillis(500);

    public static final Duration CEILING = Duration.ofSeconds(10);

    /// Agents of 0.2.0 send at this rate too, and end a link after six beats without a sign of life.
    static final long HEARTBEAT_NANOS = Duration.ofMillis(250).toNanos();

    /// The next delay may well be this many times as long as the last ones.
    private static final int MARGIN = 3;

    /// A new link has shown nothing yet, and the first delays of a process that has just started are not typical.
    private static final long WARM_UP_NANOS = Duration.ofSeconds(3).toNanos();
    private static final long WARM_UP_LIMIT_NANOS = Duration.ofMillis(1500).toNanos();

    private final long floorNanos;
    private final Delays ownStalls;
    private final Delays lateness;
    private long linkedNanos;
    private long heardNanos;
    private long frameNanos;
    private long longestGapNanos;
    /// If the last link ended in silence, how long that was.
    private long endedAfterNanos;

    /// @param ownStalls shared by all peers, so that a new one gains from it at once
    SilenceLimit(Duration floor, Delays ownStalls, long nowNanos) {
        this.floorNanos = floor.toNanos();
        this.ownStalls = ownStalls;
        this.lateness = new Delays(nowNanos);
    }

    void linked(long nowNanos) {
        // A peer that is back so soon was only slow. How slow is unknown, since dialing took time too.
        if (endedAfterNanos > 0 && nowNanos - heardNanos <= CEILING.toNanos()) {
            lateness.add(endedAfterNanos, nowNanos);
        }
        endedAfterNanos = 0;
        longestGapNanos = 0;
        linkedNanos = nowNanos;
        heardNanos = nowNanos;
        frameNanos = nowNanos;
    }

    /// Any byte has arrived.
    void heard(long nowNanos) {
        if (nowNanos - heardNanos > 0) {
            longestGapNanos = Math.max(longestGapNanos, nowNanos - heardNanos);
            heardNanos = nowNanos;
        }
    }

    /// What was just heard was more than a heartbeat.
    void heardFrame() {
        frameNanos = heardNanos;
    }

    /// Returns the time until the limit, which is negative once it has passed.
    ///
    /// @param stallNanos how long this process has stood still since the last call. That is not the peer's silence.
    long check(long nowNanos, long stallNanos) {
        long lateNanos = longestGapNanos - stallNanos - HEARTBEAT_NANOS;
        if (lateNanos > 0 && !isWarmingUp(nowNanos)) {
            lateness.add(lateNanos, nowNanos);
        }
        longestGapNanos = 0;
        long excusedNanos = Math.min(stallNanos, nowNanos - heardNanos);
        heardNanos += excusedNanos;
        frameNanos += excusedNanos;
        return limitNanos(nowNanos) - (nowNanos - heardNanos);
    }

    /// The link is ended for its silence. Returns how long that was.
    Duration expired(long nowNanos) {
        endedAfterNanos = nowNanos - heardNanos;
        return Duration.ofNanos(endedAfterNanos);
    }

    private long limitNanos(long nowNanos) {
        long delayNanos = Math.max(lateness.recurringNanos(nowNanos), ownStalls.recurringNanos(nowNanos));
        // An idle peer is silent between heartbeats anyway, and no write waits for it.
        boolean idle = heardNanos - frameNanos > 2 * HEARTBEAT_NANOS;
        long leastNanos =
                Math.max(floorNanos + (idle ? HEARTBEAT_NANOS : 0), isWarmingUp(nowNanos) ? WARM_UP_LIMIT_NANOS : 0);
        return Math.min(CEILING.toNanos(), Math.max(leastNanos, HEARTBEAT_NANOS + MARGIN * delayNanos));
    }

    private boolean isWarmingUp(long nowNanos) {
        return nowNanos - linkedNanos < WARM_UP_NANOS;
    }
}
