package io.keelson.engine.store.offline;

import io.keelson.engine.block.History;
import io.keelson.engine.store.checkpoint.ChangeLog;
import io.keelson.engine.store.checkpoint.Checkpoint;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.format.StoreDirectory;
import io.keelson.engine.store.format.Superblock;
import io.keelson.engine.store.wal.RecentRecords;
import io.keelson.engine.store.wal.Segments;
import java.io.Closeable;

/// What opening a store found, with all settled records applied.
///
/// @param recent the tail that is not known to be committed
/// @param replayedBytes the weight of what was applied since the checkpoint
public record Recovered(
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
