package io.keelson.engine.store;

import java.io.Closeable;

/// What opening a store found, with all settled records applied.
///
/// @param recent the tail that is not known to be committed
/// @param replayedBytes the weight of what was applied since the checkpoint
record Recovered(
        StoreDirectory directory,
        Closeable lock,
        Superblock superblock,
        Checkpoint checkpoint,
        Extent extent,
        Segments segments,
        History history,
        long settledLsn,
        RecentRecords recent,
        ChangeLog changes,
        long replayedBytes) {}
