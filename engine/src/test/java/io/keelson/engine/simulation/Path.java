package io.keelson.engine.simulation;

import java.util.List;
import java.util.Set;

/// The parts of the protocol that the simulator must reach. Each is seen from outside: in a report, a frame, an
/// authority or a disk call.
public enum Path {
    SERVING,
    NEW_EPOCH,
    PRIMARY_NAMED,
    FAILOVER,
    HANDOVER,
    OPERATORS_CONFLICT,
    PROPOSAL,
    VOTERS_CHANGED,
    PROPOSAL_REFUSED,
    BELOW_MIN_REPLICAS,
    REPLACEMENT,
    RETIREMENT,
    SALVAGE,
    AUTHORITY_RESTORED,
    FORK,
    STORE_LOST,
    STORE_FAILED,
    DISK_FULL,
    WRITE_AWAITS_ROOM,
    STORE_RETIRED,
    STORE_DESTROYED,
    TORN_TAIL,
    SEGMENT_RECYCLED,
    TAIL_CUT,
    CATCH_UP_STARTED,
    LIVE_LANE_DURING_REPLAY,
    CATCH_UP_COMPLETED,
    REBUILD_STARTED,
    REBUILD_RESUMED,
    BASE_SENT,
    WAL_LANE_DURING_BASE,
    TRIM_DURING_BASE,
    FULL_COPY_COMPLETED,
    DELTA_COMPLETED,
    SNAPSHOT_BASE_COMPLETED,
    SNAPSHOT_TAKEN,
    SNAPSHOT_DROPPED,
    SNAPSHOTS_KEPT_BY_A_REBUILD,
    REBUILD_RESUMED_IN_A_SNAPSHOT,
    SNAPSHOT_IN_THE_WAL_LANE,
    SUPERSEDED_BY_A_SNAPSHOT,
    SNAPSHOT_SENT_TO_A_COPY,
    GROWN,
    SESSION_CANCELLED,
    SESSION_OVERDUE,
    PIN_LOST,
    REPAIR_STARTED,
    SCRUB_STARTED,
    BLOCKS_REPAIRED,
    BLOCKS_LOST,
    FILES_REPAIRED,
    STORE_DAMAGED,
    DAMAGED_WAL_GIVEN_UP,
    STALE_EPOCH_REFUSED,
    STALE_SESSION_REFUSED,
    RETIRED_REFUSED,
    REQUEST_FAILED_BY_DETACH,
    SUPERSEDED_WRITE_ACKNOWLEDGED;

    /// The moments at which a fault does the most harm.
    static final List<Path> TRIGGERS = List.of(
            NEW_EPOCH,
            PRIMARY_NAMED,
            SERVING,
            PROPOSAL,
            VOTERS_CHANGED,
            REPLACEMENT,
            TAIL_CUT,
            CATCH_UP_STARTED,
            REBUILD_STARTED,
            BASE_SENT,
            WAL_LANE_DURING_BASE);

    /// The moments at which clients should be busy.
    static final Set<Path> BURSTS =
            Set.of(SCRUB_STARTED, REPAIR_STARTED, PRIMARY_NAMED, PROPOSAL, CATCH_UP_STARTED, REBUILD_STARTED);
}
