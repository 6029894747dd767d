package io.keelson.authority.plan;

import java.time.Duration;

/// The planner's limits that can be tuned. They decide when to act, never what is safe.
///
/// @param openTimeout how long a store may take to open before it is replaced
/// @param nodeTimeout how long a node may be gone before its replicas are replaced; also the longest handover backoff
/// @param overcommitPercent how much may be provisioned on a disk, as a share of its capacity
public record PlannerSettings(Duration openTimeout, Duration nodeTimeout, int overcommitPercent) {
    public static PlannerSettings defaults() {
        return new PlannerSettings(Duration.ofMinutes(2), Duration.ofMinutes(10), 200);
    }
}
