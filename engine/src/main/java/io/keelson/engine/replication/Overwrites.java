package io.keelson.engine.replication;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Change;
import io.keelson.engine.store.Store;
import io.keelson.engine.store.StoreRepair;
import java.util.ArrayList;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/// Tells which blocks the primary's log has changed since a committed position. Replicas answer an inquiry as of that
/// position or a later one, so their copies of every other block are the same version.
final class Overwrites {
    private final Store store;
    private final List<Watch> watches = new ArrayList<>();

    Overwrites(Store store) {
        this.store = store;
    }

    /// Watches from the commit position on, until it is closed. Nothing changes a snapshot.
    Watch watch(long view) {
        var watch = new Watch();
        if (view == StoreRepair.LIVE) {
            watches.add(watch);
            if (store.committedLsn() < store.head().lsn()) {
                store.readRecords(
                        store.committedLsn(),
                        store.head().lsn(),
                        Integer.MAX_VALUE,
                        records -> records.forEach(record -> watch.note(record.change())));
            }
        }
        return watch;
    }

    void appended(Change change) {
        if (!watches.isEmpty()) {
            watches.forEach(watch -> watch.note(change));
        }
    }

    final class Watch {
        private final RoaringBitmap changed = new RoaringBitmap();

        long changedIn(long chunk) {
            int chunkBlocks = store.examiner().chunkBlocks();
            return Blocks.maskWithin(chunk * chunkBlocks, chunkBlocks, changed);
        }

        void close() {
            watches.remove(this);
        }

        private void note(Change change) {
            changed.add(change.firstBlock(), change.endBlock());
        }
    }
}
