package io.keelson.authority;

/// What an agent found where a replica's store should be.
public enum StoreState {
    OPENING,
    READY,
    /// Missing, or with another ID than the authority records.
    LOST,
    /// Its metadata, or its WAL before the tail, fails a checksum.
    DAMAGED,
    /// The disk is missing, or returned an error. It is opened again now and then.
    FAILED,
    /// Its lock is held or its format is newer than the agent knows. Neither is a ground for replacement.
    BLOCKED,
    RETIRED
}
