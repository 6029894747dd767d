package io.keelson.engine.simulation;

/// What can go wrong, and what people can ask for at a bad moment.
enum Fault {
    KILL,
    POWER_CUT,
    /// The machine stops in the middle of a write or sync.
    POWER_CUT_IN_DISK_CALL,
    POWER_CUT_EVERYWHERE,
    FREEZE,
    SLOW_DISK,
    HUNG_DISK,
    DISK_ERROR,
    /// Every write and sync fails for a while, as after a read-only remount.
    FAILING_DISK,
    /// The agent restarts, and its disk does not answer at first.
    DISK_HUNG_AT_START,
    MISSING_MOUNT,
    /// Another program takes the disk's last byte, or leaves only its reserve.
    FULL_DISK,
    ALL_DISKS_FULL,
    WIPE,
    /// A disk goes into a machine that has no store, and an empty one takes its place.
    MOVE_DISK,
    /// In data, checksums or sectors.
    ROT_IN_BLOCKS,
    /// In the WAL, the superblock, the checkpoint, the map or the ranges.
    ROT_IN_FILES,
    /// Every store but one is wiped, which leaves only a salvage.
    DISASTER,
    ISOLATE,
    PARTITION,
    /// The primary is cut off with one other node, takes writes that cannot commit, and dies.
    STRAND_PRIMARY,
    ONE_WAY_PARTITION,
    BROKEN_LINK,
    /// Any of the wires, each way by itself, for minutes.
    LASTING_PARTITION,
    FLAPPING_LINK,
    DELAY,
    STALLED_BULK_LANE,
    API_OUTAGE,
    NODE_CUT_FROM_API,
    OPERATOR_PAUSE,
    /// One kind of resource stops reaching one operator.
    STALLED_WATCH,
    OLD_AUTHORITY,
    /// The API server goes back to a backup.
    ROLLBACK,
    MOVE_ATTACHMENT,
    CHANGE_REPLICAS,
    REPLACE,
    DELETE_REPLICA,
    PROMOTE,
    CANCEL_SESSION,
    TAKE_SNAPSHOT,
    DELETE_SNAPSHOT,
    /// A second volume is filled from a snapshot, or is a clone.
    RESTORE,
    GROW,
    SCRUB,
    SALVAGE
}
