package io.keelson.engine.flow;

import java.time.Duration;

/// The windows and timers of replication. Timers decide when to act, never what is safe.
///
/// @param clientWindowBytes the most that an attachment has outstanding
/// @param liveWindowBytes a follower that is further behind leaves the live lane, and catches up from the WAL
/// @param frameBytes about how much data a frame carries
/// @param sessionWindowFrames frames in flight on each lane of a session
/// @param maxRebuilds how many a node sends, and how many it receives, at once
/// @param noticeDelay how long a commit position may wait for a record to carry it
/// @param retryDelay the longest wait before asking a replica or a primary again
/// @param absentDelay how long a voter is out of reach before it may be proposed out to regain a quorum
/// @param connectDelay how long a new link may take before its node counts as unreachable
/// @param sessionDeadline how long a session may go without progress
public record ReplicationSettings(
        int clientWindowBytes,
        int liveWindowBytes,
        int frameBytes,
        int sessionWindowFrames,
        int maxRebuilds,
        Duration noticeDelay,
        Duration retryDelay,
        Duration absentDelay,
        Duration connectDelay,
        Duration sessionDeadline) {

    public static ReplicationSettings defaults() {
        return new ReplicationSettings(
                32 << 20,
                48 << 20,
                1 << 20,
                6,
                2,
                Duration.ofMillis(10),
                Duration.ofMillis(200),
                Duration.ofMillis(500),
                Duration.ofSeconds(2),
                Duration.ofSeconds(30));
    }
}
