package io.keelson.engine.fill;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.authority.SnapshotReport;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.block.SnapshotRange;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.log.ReplicatedLog;
import io.keelson.engine.store.Store;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Fills a new volume with an imported image. Unlike the source of a [Restore], a pipe cannot be asked twice, so the
/// sender pushes ranges and keeps each until it is committed.
///
/// Only one transfer ever writes to the volume, and a block gets the same data each time. So under a new primary the
/// sender repeats what was not confirmed, and at the end the blocks are counted.
public final class ImageImport implements Fill {
    private final ReplicatedLog log;
    private final Store store;
    private final FillWriter writer;
    private final Runnable onChange;
    /// Retained until there is room in the window.
    private final Deque<SnapshotRange> waiting = new ArrayDeque<>();
    private @Nullable Sender sender;
    private long filledLsn;

    public interface Sender {
        /// The oldest range, or the seal, that was not confirmed yet is committed.
        void confirmed();

        /// @param lasting trying again is no use
        void refused(String reason, boolean lasting);
    }

    public ImageImport(ReplicatedLog log, Store store, Pacing pacing, Runnable onChange) {
        this.log = log;
        this.store = store;
        this.writer = new FillWriter(log, store, pacing, onChange);
        this.onChange = onChange;
    }

    public Geometry geometry() {
        return store.geometry();
    }

    /// The calls below are this sender's, until it is refused or disconnects.
    public void connect(Sender next) {
        refuse("a newer connection took over", false);
        sender = next;
    }

    public void disconnect(Sender leaving) {
        if (leaving.equals(sender)) {
            sender = null;
            waiting.forEach(range -> range.batch().data().release());
            waiting.clear();
        }
    }

    /// @param range lent, and not empty
    public void write(SnapshotRange range) {
        if (filledLsn > 0) {
            refuse("the volume is already whole", true);
            return;
        }
        range.batch().data().retain();
        waiting.addLast(range);
        appendWaiting();
    }

    /// Declares the volume filled, if it holds exactly `dataBytes`, all within `sizeBytes`.
    public void seal(long sizeBytes, long dataBytes) {
        Sender asking = sender;
        store.log().whenApplied(log.committedLsn(), () -> {
            if (asking != null && asking.equals(sender)) {
                check(sizeBytes, dataBytes, asking);
            }
        });
    }

    @Override
    public SnapshotReport report(List<SnapshotReport.Held> held) {
        long totalBytes = log.authority().spec().sizeBytes();
        boolean filled = filledLsn > 0;
        long doneBytes = filled ? totalBytes : Math.min(writer.progress().endBlock() * BLOCK_BYTES, totalBytes - 1);
        return new SnapshotReport(held, doneBytes, totalBytes, filled, filledLsn, null);
    }

    @Override
    public void committed() {
        writer.committed();
        appendWaiting();
    }

    @Override
    public void stop() {
        writer.stop();
        refuse("it leads the import no longer", false);
    }

    private void check(long sizeBytes, long dataBytes, Sender asking) {
        if (!waiting.isEmpty() || !writer.isAllCommitted()) {
            refuse("some data is not committed yet", false);
        } else if (store.views().dataBytes() != dataBytes
                || store.views().dataEndBlock() > Math.ceilDiv(sizeBytes, BLOCK_BYTES)) {
            refuse("the volume does not hold what was sent, as after a salvage", true);
        } else if (log.authority().spec().sizeBytes() < sizeBytes) {
            refuse("the volume has not grown to the size of the image", false);
        } else {
            filledLsn = log.committedLsn();
            onChange.run();
            asking.confirmed();
        }
    }

    private void appendWaiting() {
        while (sender != null && !waiting.isEmpty() && writer.hasWindow(0)) {
            Sender from = sender;
            if (writer.append(waiting.getFirst(), () -> confirm(from))) {
                waiting.removeFirst().batch().data().release();
            } else {
                refuse("too few of the volume's replicas have room on their disks", false);
            }
        }
    }

    private void confirm(Sender from) {
        if (from.equals(sender)) {
            from.confirmed();
        }
    }

    private void refuse(String reason, boolean lasting) {
        Sender refused = sender;
        if (refused != null) {
            disconnect(refused);
            refused.refused(reason, lasting);
        }
    }
}
