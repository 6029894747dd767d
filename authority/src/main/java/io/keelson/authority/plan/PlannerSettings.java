package io.keelson.authority.plan;

import java.time.Duration;

/// The planner's timers and its one limit that can be tuned. They decide when to act, never what is safe.
///
/// @param failoverWait how long an election after a failure waits for a better voter that seems alive
/// @param handoverWait the same for every other election; also the least age of an epoch that is handed over
/// @param firstBackoff the wait before a second failover in a row; it doubles with each further one
/// @param longestBackoff the most that a failover waits; a handover waits up to `nodeTimeout`
/// @param calm a run of failovers ends when none was due for this long
/// @param creationWait how long a new volume waits for all its stores, before it starts with `minReplicas` of them
/// @param openTimeout how long a store may take to open before it is replaced
/// @param nodeTimeout how long a node may be gone before its replicas are replaced
/// @param overcommitPercent how much may be provisioned on a disk, as a share of its capacity
public record PlannerSettings(
        Duration failoverWait,
        Duration handoverWait,
        Duration firstBackoff,
        Duration longestBackoff,
        Duration calm,
        Duration creationWait,
        Duration openTimeout,
        Duration nodeTimeout,
        int overcommitPercent) {
    public static PlannerSettings defaults() {
        return new PlannerSettings(
                Duration.ofMillis(200),
                Duration.ofSeconds(1),
                Duration.ofMillis(250),
                Duration.ofSeconds(30),
                Duration.ofSeconds(5),
                Duration.ofSeconds(10),
                Duration.ofMinutes(2),
                Duration.ofMinutes(10),
                200);
    }

    public PlannerSettings withLimits(Duration openTimeout, Duration nodeTimeout, int overcommitPercent) {
        return new PlannerSettings(
                failoverWait,
                handoverWait,
                firstBackoff,
                longestBackoff,
                calm,
                creationWait,
                openTimeout,
                nodeTimeout,
                overcommitPercent);
    }
}
