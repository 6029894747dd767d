package io.keelson.engine.repair;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.Snapshot;
import io.keelson.engine.store.Store;
import io.keelson.engine.store.format.StoreName;

/// Damage that a node has found, for an event and a metric.
///
/// @param count of blocks, or for the other kinds of files or stores
/// @param detail where, or why, in words for a person
public record RotFinding(String volumeId, String replica, Kind kind, int count, String detail) {
    public enum Kind {
        BLOCKS_REPAIRED,
        /// No replica has a good copy.
        BLOCKS_LOST,
        FILES_REPAIRED,
        /// The store cannot be repaired, and is to be replaced.
        STORE_DAMAGED
    }

    static RotFinding in(Store store, Kind kind, int count, String detail) {
        StoreName name = store.superblock().name();
        return new RotFinding(name.volumeId(), name.replica(), kind, count, detail);
    }

    static RotFinding ofBlocks(Store store, Kind kind, int count, long view, long firstBlock) {
        return in(store, kind, count, where(view, firstBlock));
    }

    static String where(long view, long block) {
        return "at byte " + block * BLOCK_BYTES + (view == Snapshot.LIVE ? "" : " of snapshot number " + view);
    }
}
