package io.keelson.authority;

/// How a primary sees another replica.
public enum PeerState {
    /// Not connected, or not answering for its store.
    UNREACHABLE,
    CATCHING_UP,
    /// Being rebuilt, or waiting to be.
    REBUILDING,
    /// Follows the live log.
    IN_SYNC
}
