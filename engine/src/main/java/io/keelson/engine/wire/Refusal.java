package io.keelson.engine.wire;

/// Why a frame was not acted on.
public enum Refusal {
    STALE_EPOCH,
    REPLICA_RETIRED,
    STALE_SESSION,
    STALE_CONNECTION,
    /// Below the protocol version in force, or above the newest known.
    WRONG_VERSION,
    /// The authority does not give the sender the role.
    WRONG_ROLE,
    /// The store is not open, or the receiver has yet to learn of its role.
    NOT_READY,
    /// The records do not continue the log.
    OUT_OF_ORDER
}
