package io.keelson.engine.store.wal;

import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.format.StoreDirectory;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Gets the WAL its next segment, ahead of need while the store is being written.
public final class SegmentSupply {
    private final StoreWork work;
    private final int segmentBytes;

    /// Only whole segments are dropped, so one that went on pinning slots would defeat the bound on retention (R5).
    private final long maxHeldBytes;

    private final StoreDirectory directory;
    private final SegmentPool pool;
    private final Segments segments;
    private final long salt;

    private @Nullable Segment current;
    private @Nullable Segment spare;
    private long preparing = -1;

    public SegmentSupply(
            StoreWork work,
            StoreSettings settings,
            StoreDirectory directory,
            SegmentPool pool,
            Segments segments,
            long salt) {
        this.work = work;
        this.segmentBytes = settings.segmentBytes();
        this.maxHeldBytes = Math.max(segmentBytes, settings.retentionBytes() / 8);
        this.directory = directory;
        this.pool = pool;
        this.segments = segments;
        this.salt = salt;
    }

    /// Returns a segment with `bytes` free, or else calls `ready` once there is one.
    @Nullable
    Segment withRoom(int bytes, Runnable ready) {
        if (current != null && (current.usedBytes + bytes > segmentBytes || current.heldBytes >= maxHeldBytes)) {
            current = null;
        }
        if (current == null) {
            current = spare;
            spare = null;
        }
        if (current == null) {
            prepare(false, ready);
        } else if (spare == null && current.usedBytes > segmentBytes / 4) {
            prepare(true, ready);
        } else if (spare == null && current.heldBytes > maxHeldBytes / 2) {
            prepare(false, ready);
        }
        return current;
    }

    public boolean inUse(Segment segment) {
        return segment.equals(current) || segment.equals(spare);
    }

    public boolean isPreparing() {
        return preparing >= 0;
    }

    /// Writes no more to the segments at hand, so that a checkpoint can give them back.
    public void abandon() {
        current = null;
        spare = null;
    }

    public WalBounds bounds() {
        return segments.bounds(isPreparing() ? preparing : segments.nextSegment);
    }

    /// Closes and recycles segments that no durable checkpoint names.
    public void giveBack(List<Segment> unneeded) throws IOException {
        for (Segment segment : unneeded) {
            segment.file.close();
            pool.giveBack(directory.segment(segment.sequence));
        }
    }

    /// @param ahead for small writes later, so there is time to write a new segment out in full
    private void prepare(boolean ahead, Runnable ready) {
        if (isPreparing()) {
            return;
        }
        long sequence = segments.nextSegment++;
        preparing = sequence;
        var made = new ArrayList<Segment>();
        work.compute(
                () -> made.add(
                        new Segment(sequence, pool.take(directory.wal(), directory.segment(sequence), ahead), salt)),
                _ -> {
                    spare = made.removeFirst();
                    segments.add(spare);
                    preparing = -1;
                    ready.run();
                },
                () -> made.forEach(segments::add)); // A store that stopped meanwhile closes it with the others.
    }
}
