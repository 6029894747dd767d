package io.keelson.engine.store.checkpoint;

import io.keelson.engine.block.Change;
import java.util.Arrays;
import org.roaringbitmap.RoaringBitmap;

/// The blocks that each record applied since the floor covers. Keeping them apart until the checkpoint lets it put a
/// range boundary at any LSN where a replica has left meanwhile.
public final class ChangeLog {
    private final long afterLsn;
    private int[] firstBlocks = new int[0];
    private int[] blockCounts = new int[0];
    private int size;

    public ChangeLog(long afterLsn) {
        this.afterLsn = afterLsn;
    }

    public long afterLsn() {
        return afterLsn;
    }

    public long lastLsn() {
        return afterLsn + size;
    }

    public void add(Change change) {
        if (size == firstBlocks.length) {
            firstBlocks = Arrays.copyOf(firstBlocks, 2 * size + 16);
            blockCounts = Arrays.copyOf(blockCounts, firstBlocks.length);
        }
        firstBlocks[size] = (int) change.firstBlock();
        blockCounts[size++] = change.blockCount();
    }

    /// The blocks changed after `fromLsn`, up to and with `toLsn`.
    public RoaringBitmap changed(long fromLsn, long toLsn) {
        var blocks = new RoaringBitmap();
        for (int index = Math.clamp(fromLsn - afterLsn, 0, size); index < toLsn - afterLsn; index++) {
            long first = Integer.toUnsignedLong(firstBlocks[index]);
            if (blockCounts[index] == 1) {
                blocks.add(firstBlocks[index]);
            } else {
                blocks.add(first, first + blockCounts[index]);
            }
        }
        return blocks;
    }
}
