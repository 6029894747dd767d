package io.keelson.engine.replication;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static java.util.Objects.requireNonNull;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.SnapshotReport;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.SnapshotRange;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Backoff;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Fills a new volume from a snapshot of another. Its primary reads ranges from any replica of the source, and
/// appends their data as ordinary records, lowest block first.
///
/// Nothing else writes to the volume meanwhile. So its own last block of data says how far the restore has come, on
/// whichever replica becomes primary, and there is no other state to keep.
final class Restore {
    private static final Logger LOG = LoggerFactory.getLogger(Restore.class);
    private static final Duration REPORT_DELAY = Duration.ofSeconds(1);
    private static final Duration LONGEST_RETRY = Duration.ofSeconds(2);
    private static final Duration PACE_DELAY = Duration.ofMillis(10);

    private static final String NO_ROOM = "too few of its replicas have room on their disks";

    private final Primary primary;
    private final String replica;
    private final NodeServices services;
    private final ReplicationSettings settings;
    private final Runnable onChange;
    private final int rangeBlocks;
    private final Backoff retry;
    private final ProgressWatch deadline;
    private final Alarm reportAlarm;
    private final Alarm paceAlarm;
    private final Standstill standstill;
    private final Deque<Asked> asked = new ArrayDeque<>();
    private final Deque<Appended> uncommitted = new ArrayDeque<>();
    private RebuildQueue.@Nullable Ticket ticket;

    /// The node that is being read from, if any.
    private @Nullable String source;

    /// All data below this block is in the log.
    private long appendedEnd;

    private long askedEnd;
    private long lastId;
    private long uncommittedBytes;
    private long restoredBytes;
    private long reportedBytes;
    private long totalBytes;
    private int failures;

    private static final class Asked {
        final long id;

        /// Retained until the ranges before it have come.
        @Nullable
        SnapshotRange answer;

        Asked(long id) {
            this.id = id;
        }
    }

    private record Appended(long lastLsn, long bytes) {}

    /// All that the log holds has been applied.
    Restore(Primary primary, String replica, Runnable onChange) {
        this.primary = primary;
        this.replica = replica;
        this.services = primary.services;
        this.settings = services.settings();
        this.onChange = onChange;
        int chunkBlocks = primary.store.superblock().chunkBlocks();
        this.rangeBlocks = Math.ceilDiv(settings.frameBytes() / BLOCK_BYTES, chunkBlocks) * chunkBlocks;
        this.retry = new Backoff(services.loop(), LONGEST_RETRY, this::queue);
        this.deadline = new ProgressWatch(services, this::fail);
        this.reportAlarm = new Alarm(services.loop(), () -> {
            reportedBytes = restoredBytes;
            onChange.run();
        });
        this.paceAlarm = new Alarm(services.loop(), () -> ask(requireNonNull(source)));
        this.standstill = new Standstill(services.loop(), onChange);
        this.appendedEnd = primary.store.dataEndBlock();
        this.restoredBytes = primary.store.dataBytes();
        this.reportedBytes = restoredBytes;
        if (!isFilled()) {
            queue();
        }
    }

    SnapshotReport report(List<SnapshotReport.Held> held) {
        return isFilled()
                ? new SnapshotReport(held, totalBytes, totalBytes, true, primary.store.committedLsn(), null)
                : new SnapshotReport(
                        held, Math.min(reportedBytes, totalBytes), totalBytes, false, 0, standstill.cause());
    }

    void receive(String node, Message.FromSource message) {
        Asked request = asked.stream()
                .filter(each -> each.id == message.id() && each.answer == null)
                .findFirst()
                .orElse(null);
        if (request == null || !node.equals(source)) {
            return;
        }
        switch (message) {
            case Message.RangeRefused(var _, var reason) -> fail(node + " answered that " + reason);
            case Message.RangeData _ when !primary.admission.admit() -> fail(NO_ROOM);
            case Message.RangeData(var _, var range) -> {
                range.batch().data().retain();
                request.answer = range;
                askedEnd = Math.max(askedEnd, range.nextBlock());
                totalBytes = range.totalBytes();
                appendInOrder();
                advance();
            }
        }
    }

    void committed() {
        long before = restoredBytes;
        while (!uncommitted.isEmpty() && uncommitted.getFirst().lastLsn <= primary.store.committedLsn()) {
            restoredBytes += uncommitted.removeFirst().bytes;
        }
        if (restoredBytes > before) {
            uncommittedBytes -= restoredBytes - before;
            reportAlarm.set(REPORT_DELAY);
            advance();
        }
    }

    void linkChanged(String node) {
        if (node.equals(source)) {
            fail("the link to " + node + " broke");
        }
    }

    void stop() {
        leaveSource();
        retry.cancel();
        reportAlarm.cancel();
    }

    private boolean isFilled() {
        return appendedEnd == Blocks.END && uncommitted.isEmpty();
    }

    private void queue() {
        ticket = services.restores().join(() -> 0, this::chooseSource);
    }

    /// This node if it has a replica of the source, and after each failure of a source the next one.
    private void chooseSource() {
        if (!primary.admission.hasRoom()) {
            fail(NO_ROOM);
            return;
        }
        List<String> nodes = origin().nodes().stream()
                .filter(services.outbox()::isConnected)
                .sorted(Comparator.comparing(node -> !node.equals(services.name())))
                .toList();
        if (nodes.isEmpty()) {
            fail("no node of the source is within reach");
            return;
        }
        source = nodes.get(failures % nodes.size());
        askedEnd = appendedEnd;
        deadline.start();
        ask(source);
    }

    private void advance() {
        deadline.progressed();
        if (isFilled()) {
            stop();
            onChange.run();
        } else if (source != null) {
            ask(source);
        }
    }

    private void ask(String node) {
        long rangeBytes = (long) rangeBlocks * BLOCK_BYTES;
        long windowBytes = services.activity().isRecent() ? 2 * rangeBytes : settings.clientWindowBytes();
        while (askedEnd < Blocks.END
                && asked.size() < 2 * settings.sessionWindowFrames()
                && asked.size() * rangeBytes + uncommittedBytes < windowBytes
                && keepsPace(rangeBytes)) {
            long first = askedEnd;
            askedEnd = Math.min(Blocks.END, (first / rangeBlocks + 1) * rangeBlocks);
            asked.addLast(new Asked(++lastId));
            Authority authority = primary.authority();
            var read = new Message.ReadRange(lastId, authority.volumeId(), origin().snapshot(), first, askedEnd);
            services.outbox()
                    .send(
                            node,
                            Envelope.of(authority, replica, primary.epoch, read).withVolume(origin().volumeId()));
        }
    }

    /// The slowest replica would otherwise drop off the live lane, and need the same data again from the disk. It
    /// only slows the restore, to a range at a time, so one that hangs holds up nothing.
    private boolean keepsPace(long rangeBytes) {
        if (asked.size() * rangeBytes + primary.longestBacklogBytes() < settings.clientWindowBytes()) {
            return true;
        }
        boolean due = !paceAlarm.isSet();
        paceAlarm.set(PACE_DELAY);
        return due;
    }

    private void appendInOrder() {
        while (!asked.isEmpty() && asked.getFirst().answer != null) {
            if (!primary.admission.admit()) {
                fail("the disks of its replicas are full");
                return;
            }
            SnapshotRange range = requireNonNull(asked.removeFirst().answer);
            range.writes(primary.store.superblock().chunkBlocks()).forEach(primary::append);
            int bytes = range.batch().data().readableBytes();
            if (bytes > 0) {
                uncommitted.addLast(new Appended(primary.store.head().lsn(), bytes));
                uncommittedBytes += bytes;
            }
            appendedEnd = Math.max(appendedEnd, range.nextBlock());
            range.batch().data().release();
            retry.reset();
            standstill.progressed();
        }
    }

    /// It gives up its place in the queue too, so that a restore which is stuck holds up no other.
    private void fail(String problem) {
        if (standstill.failed(problem)) {
            LOG.atInfo()
                    .addKeyValue("volume", primary.authority().volumeName())
                    .addKeyValue("epoch", primary.epoch)
                    .log("The filling waits, and will be tried again: {}", problem);
        }

        failures += source == null ? 0 : 1;
        leaveSource();
        retry.retry();
    }

    private void leaveSource() {
        asked.stream()
                .map(request -> request.answer)
                .filter(Objects::nonNull)
                .forEach(range -> range.batch().data().release());
        asked.clear();
        source = null;
        paceAlarm.cancel();
        deadline.stop();
        if (ticket != null) {
            ticket.close();
        }
    }

    private Lineage.Origin origin() {
        return requireNonNull(primary.authority().lineage().origin());
    }
}
