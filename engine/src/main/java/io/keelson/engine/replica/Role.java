package io.keelson.engine.replica;

/// What a replica does in one epoch, once it has promised that epoch.
sealed interface Role permits Leader, Follower {
    void storeAdvanced();

    /// The replica's disk has filled up, or found room.
    void roomChanged();

    void stop();
}
