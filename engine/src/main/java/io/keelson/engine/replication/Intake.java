package io.keelson.engine.replication;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.authority.SnapshotReport;
import io.keelson.engine.block.SnapshotRange;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.store.Store;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Fills a new volume with an imported image. Unlike the source of a [Restore], a pipe cannot be asked twice, so the
/// sender pushes ranges and keeps each until it is committed.
///
/// Only one transfer ever writes to the volume, and a block gets the same data each time. So a new primary needs no
/// state: the sender repeats what was not confirmed, and at the end the blocks are counted.
public final class Intake {
    private static final Duration REPORT_DELAY = Duration.ofSeconds(1);

    public interface Sender {
        /// The oldest range, or the seal, that was not confirmed yet is committed.
        void confirmed();

        /// @param lasting trying again is no use
        void refused(String reason, boolean lasting);
    }

    private record Appended(long lastLsn, long bytes, long nextBlock, Sender sender) {}

    private final Primary primary;
    private final Store store;
    private final Runnable onChange;
    private final Alarm reportAlarm;

    /// Retained until there is room in the window.
    private final Deque<SnapshotRange> waiting = new ArrayDeque<>();

    private final Deque<Appended> uncommitted = new ArrayDeque<>();
    private @Nullable Sender sender;
    private long uncommittedBytes;
    private long committedEnd;
    private long reportedEnd;
    private long filledLsn;

    /// All that the log holds has been applied.
    Intake(Primary primary, Runnable onChange) {
        this.primary = primary;
        this.store = primary.store;
        this.onChange = onChange;
        this.committedEnd = store.dataEndBlock();
        this.reportedEnd = committedEnd;
        this.reportAlarm = new Alarm(primary.services.loop(), () -> {
            reportedEnd = committedEnd;
            onChange.run();
        });
    }

    public int chunkBlocks() {
        return store.superblock().chunkBlocks();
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
        store.whenApplied(store.committedLsn(), () -> {
            if (asking != null && asking.equals(sender)) {
                check(sizeBytes, dataBytes, asking);
            }
        });
    }

    private void check(long sizeBytes, long dataBytes, Sender asking) {
        if (!waiting.isEmpty() || !uncommitted.isEmpty()) {
            refuse("some data is not committed yet", false);
        } else if (store.dataBytes() != dataBytes || store.dataEndBlock() > Math.ceilDiv(sizeBytes, BLOCK_BYTES)) {
            refuse("the volume does not hold what was sent, as after a salvage", true);
        } else if (primary.authority().spec().sizeBytes() < sizeBytes) {
            refuse("the volume has not grown to the size of the image", false);
        } else {
            filledLsn = store.committedLsn();
            onChange.run();
            asking.confirmed();
        }
    }

    SnapshotReport report(List<SnapshotReport.Held> held) {
        long totalBytes = primary.authority().spec().sizeBytes();
        boolean filled = filledLsn > 0;
        long doneBytes = filled ? totalBytes : Math.min(reportedEnd * BLOCK_BYTES, totalBytes - 1);
        return new SnapshotReport(held, doneBytes, totalBytes, filled, filledLsn, null);
    }

    void committed() {
        while (!uncommitted.isEmpty() && uncommitted.getFirst().lastLsn <= store.committedLsn()) {
            Appended done = uncommitted.removeFirst();
            uncommittedBytes -= done.bytes;
            committedEnd = Math.max(committedEnd, done.nextBlock);
            reportAlarm.set(REPORT_DELAY);
            if (done.sender.equals(sender)) {
                done.sender.confirmed();
            }
        }
        appendWaiting();
    }

    void stop() {
        reportAlarm.cancel();
        refuse("it leads the import no longer", false);
    }

    private void appendWaiting() {
        ReplicationSettings settings = primary.services.settings();
        long windowBytes =
                primary.services.activity().isRecent() ? 2L * settings.frameBytes() : settings.clientWindowBytes();
        while (sender != null && !waiting.isEmpty() && uncommittedBytes < windowBytes) {
            Sender from = sender;
            if (!primary.admission.admit()) {
                refuse("too few of the volume's replicas have room on their disks", false);
                return;
            }
            SnapshotRange range = waiting.removeFirst();
            range.writes(chunkBlocks()).forEach(primary::append);
            int bytes = range.batch().data().readableBytes();
            uncommitted.addLast(new Appended(store.head().lsn(), bytes, range.nextBlock(), from));
            uncommittedBytes += bytes;
            range.batch().data().release();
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
