package io.keelson.engine.store.offline;

import io.keelson.engine.store.checkpoint.ChangeLog;
import io.keelson.engine.store.checkpoint.Checkpoint;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.format.StoreDirectory;
import io.keelson.engine.store.format.Superblock;
import io.keelson.engine.store.wal.RecoveredLog;
import java.io.Closeable;

/// What opening a store found, with all settled records applied.
///
/// @param changes the records that were applied since the checkpoint
/// @param replayedBytes their weight
public record Recovered(
        StoreDirectory directory,
        Closeable lock,
        Superblock superblock,
        Checkpoint checkpoint,
        Extent extent,
        RecoveredLog log,
        ChangeLog changes,
        long replayedBytes) {}
