package io.keelson.engine.block;

/// The data that a snapshot has in a range of blocks. Whatever `batch` does not bring is a hole.
///
/// @param nextBlock the snapshot has no data from the range's end up to here; [Blocks#END] if it has no more
/// @param totalBytes all the data of the snapshot
public record SnapshotRange(BaseBatch batch, long nextBlock, long totalBytes) {
    public static final int MAX_BLOCKS = 512;
}
