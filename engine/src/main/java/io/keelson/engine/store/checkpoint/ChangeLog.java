package io.keelson.engine.store.checkpoint;

import com.carrotsearch.hppc.IntArrayList;
import io.keelson.engine.block.Change;
import org.roaringbitmap.RoaringBitmap;

/// The blocks that each record applied since the floor covers. Keeping them apart until the checkpoint lets it put a
/// range boundary at any LSN where a replica has left meanwhile.
public final class ChangeLog {
    private final long afterLsn;
    private final IntArrayList firstBlocks = new IntArrayList();
    private final IntArrayList blockCounts = new IntArrayList();

    public ChangeLog(long afterLsn) {
        this.afterLsn = afterLsn;
    }

    public long afterLsn() {
        return afterLsn;
    }

    public long lastLsn() {
        return afterLsn + firstBlocks.size();
    }

    public void add(Change change) {
        firstBlocks.add((int) change.firstBlock());
        blockCounts.add(change.blockCount());
    }

    /// The blocks changed after `fromLsn`, up to and with `toLsn`.
    public RoaringBitmap changed(long fromLsn, long toLsn) {
        var blocks = new RoaringBitmap();
        for (int index = Math.clamp(fromLsn - afterLsn, 0, firstBlocks.size()); index < toLsn - afterLsn; index++) {
            long first = Integer.toUnsignedLong(firstBlocks.get(index));
            if (blockCounts.get(index) == 1) {
                blocks.add(firstBlocks.get(index));
            } else {
                blocks.add(first, first + blockCounts.get(index));
            }
        }
        return blocks;
    }
}
