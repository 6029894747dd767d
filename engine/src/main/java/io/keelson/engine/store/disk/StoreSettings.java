package io.keelson.engine.store.disk;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.Encoding;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.store.format.StoreFormat;
import java.time.Duration;

/// The sizes and timers of a store. Only tests depart from the defaults.
///
/// @param chunkBlocks the unit of allocation and of copy-on-write: a power of two up to 64, fixed for a cluster
/// @param pooledSegments the most spare segments that a disk keeps
/// @param applyBytes the unit of the bounds on a batch of settled records, and on those that wait to be applied
/// @param checkpointBytes a checkpoint starts once this much has been applied since the last
/// @param retentionBytes the most WAL that is kept behind the floor for other replicas
/// @param settleDelay how long a commit position may wait for a WAL write to carry it
/// @param idleDelay a store that is not written for this long checkpoints and gives space back
public record StoreSettings(
        StoreFormat format,
        int chunkBlocks,
        int segmentBytes,
        int pooledSegments,
        int applyBytes,
        long checkpointBytes,
        long retentionBytes,
        int maxChangedRanges,
        Duration settleDelay,
        Duration idleDelay) {

    public StoreSettings {
        var _ = new Geometry(chunkBlocks);
        Encoding.require(
                segmentBytes % BLOCK_BYTES == 0 && segmentBytes >= (2 * chunkBlocks + 1) * BLOCK_BYTES,
                "a segment must hold the largest write that is not made of whole chunks");
    }

    /// A chunk is one region of the protocol.
    public Geometry geometry() {
        return new Geometry(chunkBlocks);
    }

    /// On a small disk the log, the spare segments and the wait for a checkpoint take no more than their share.
    public StoreSettings forCapacity(long capacityBytes) {
        int smallestSegment = (2 * chunkBlocks + 1) * BLOCK_BYTES;
        int segment = Math.clamp(capacityBytes / 128 / BLOCK_BYTES * BLOCK_BYTES, smallestSegment, segmentBytes);
        return new StoreSettings(
                format,
                chunkBlocks,
                segment,
                Math.clamp(capacityBytes / 32 / segment, 0, pooledSegments),
                applyBytes,
                Math.min(checkpointBytes, capacityBytes / 32),
                Math.min(retentionBytes, capacityBytes / 16),
                maxChangedRanges,
                settleDelay,
                idleDelay);
    }

    public static StoreSettings defaults() {
        return new StoreSettings(
                StoreFormat.CURRENT,
                64,
                16 << 20,
                64,
                2 << 20,
                1L << 30,
                512L << 20,
                16,
                Duration.ofMillis(20),
                Duration.ofSeconds(2));
    }
}
