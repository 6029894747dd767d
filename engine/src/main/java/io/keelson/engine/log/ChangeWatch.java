package io.keelson.engine.log;

import io.keelson.engine.block.Change;
import java.util.function.Consumer;
import org.roaringbitmap.RoaringBitmap;

/// The blocks that a log has changed since a committed position. Two replicas that have both applied that position
/// hold the same version of every other block.
public final class ChangeWatch {
    private final RoaringBitmap changed = new RoaringBitmap();
    private final Consumer<ChangeWatch> closed;

    ChangeWatch(Consumer<ChangeWatch> closed) {
        this.closed = closed;
    }

    /// For a snapshot, which nothing changes.
    public static ChangeWatch none() {
        return new ChangeWatch(_ -> {});
    }

    /// A live view.
    public RoaringBitmap changedBlocks() {
        return changed;
    }

    public void close() {
        closed.accept(this);
    }

    void note(Change change) {
        changed.add(change.firstBlock(), change.endBlock());
    }
}
