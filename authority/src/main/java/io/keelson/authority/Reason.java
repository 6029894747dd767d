package io.keelson.authority;

/// The causes that conditions, events and refusals name.
public enum Reason {
    // States.
    CREATING(false),
    SERVING(false),
    ELECTING(false),
    PLACED(false),
    ATTACHING(false),
    ATTACHED(false),
    DETACHED(false),
    ACCEPTED(false),
    DELETING(false),
    RESTORING(false),
    TAKING(false),
    TAKEN(false),
    EVACUATING(false),

    // Changes.
    REPLICA_PLACED(false),
    NEW_EPOCH(false),
    HANDOVER(false),
    PRIMARY_NAMED(false),
    VOTERS_CHANGED(false),
    REPLACING(false),
    REPLICA_RETIRED(false),
    RESIZED(false),
    RESTORED(false),
    NOT_FLUSHED(true),
    VERSION_RAISED(false),
    FAILOVER(true),
    PROPOSAL_REFUSED(true),
    SALVAGED(true),
    AUTHORITY_RESTORED(true),

    // Obstacles.
    NO_FENCE_QUORUM(true),
    NO_WRITE_QUORUM(true),
    PRIMARY_UNREACHABLE(true),
    AUTHORITY_BEHIND(true),
    STORES_NOT_FOUND(true),
    RECOVERY_REFUSED(true),
    NEWER_FORMAT(true),
    TOO_FEW_NODES(true),
    TOO_LITTLE_SPACE(true),
    DISK_FULL(true),
    UNKNOWN_NODE(true),
    UNUSABLE_NODE(true),
    INVALID_SPEC(true),
    INVALID_IDENTITY(true),
    LAST_GOOD_COPY(true),
    REPLACEMENT_HELD(true),
    EVACUATION_BLOCKED(true),
    PROMOTION_REFUSED(true),
    SALVAGE_REFUSED(true),
    SOURCE_MISSING(true),
    SOURCE_NOT_READY(true),
    RESTORE_STALLED(true),
    SMALLER_THAN_SOURCE(true),
    TOO_MANY_SNAPSHOTS(true),
    HAS_SNAPSHOTS(true),
    IMPORT_INTERRUPTED(true),
    SNAPSHOT_LOST(true),
    STILL_ATTACHED(true);

    private final boolean warning;

    Reason(boolean warning) {
        this.warning = warning;
    }

    /// Whether an event with this reason calls for attention.
    public boolean warning() {
        return warning;
    }

    public Notice because(String message) {
        return new Notice(this, message);
    }
}
