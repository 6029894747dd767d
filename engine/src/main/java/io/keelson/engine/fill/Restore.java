package io.keelson.engine.fill;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static java.util.Objects.requireNonNull;

import io.keelson.authority.Lineage;
import io.keelson.authority.SnapshotReport;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.SnapshotRange;
import io.keelson.engine.flow.JobQueue;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.flow.ProgressWatch;
import io.keelson.engine.flow.ReplicationSettings;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Backoff;
import io.keelson.engine.log.ReplicatedLog;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Channel;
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

/// Fills a new volume from a snapshot of another. It reads ranges from any replica of the source, and appends them
/// lowest block first, so that a new primary can go on after the last block of data (S6).
public final class Restore implements Fill {
    private static final Logger LOG = LoggerFactory.getLogger(Restore.class);
    private static final Duration LONGEST_RETRY = Duration.ofSeconds(2);
    private static final Duration PACE_DELAY = Duration.ofMillis(10);
    private static final String NO_ROOM = "too few of its replicas have room on their disks";

    private final ReplicatedLog log;
    private final Channel self;
    private final ReplicationSettings settings;
    private final JobQueue restores;
    private final Runnable onChange;
    private final FillWriter writer;
    private final int rangeBlocks;
    private final Backoff retry;
    private final ProgressWatch deadline;
    private final Alarm paceAlarm;
    private final StallCause stall;
    private final Deque<Asked> asked = new ArrayDeque<>();
    private JobQueue.@Nullable Ticket ticket;
    /// The node that is being read from, if any.
    private @Nullable Channel source;
    /// All data below this block is in the log.
    private long appendedEnd;
    private long askedEnd;
    private long lastId;
    private long totalBytes;
    private int failures;

    private static final class Asked {
        private final long id;
        /// Retained until the ranges before it have come.
        private @Nullable SnapshotRange answer;

        Asked(long id) {
            this.id = id;
        }
    }

    /// @param self to this node, from the primary
    public Restore(ReplicatedLog log, Store store, Channel self, Pacing pacing, JobQueue restores, Runnable onChange) {
        this.log = log;
        this.self = self;
        this.settings = pacing.settings();
        this.restores = restores;
        this.onChange = onChange;
        this.writer = new FillWriter(log, store, pacing, onChange);
        this.rangeBlocks = (int) store.geometry().roundUp(settings.frameBytes() / BLOCK_BYTES);
        this.retry = new Backoff(pacing.loop(), LONGEST_RETRY, this::queue);
        this.deadline = new ProgressWatch(pacing, this::fail);
        this.paceAlarm = new Alarm(pacing.loop(), () -> ask(requireNonNull(source)));
        this.stall = new StallCause(pacing.loop(), onChange);
        this.appendedEnd = writer.progress().endBlock();
        if (!isFilled()) {
            queue();
        }
    }

    @Override
    public SnapshotReport report(List<SnapshotReport.Held> held) {
        return isFilled()
                ? new SnapshotReport(held, totalBytes, totalBytes, true, log.committedLsn(), null)
                : new SnapshotReport(
                        held, Math.min(writer.progress().dataBytes(), totalBytes), totalBytes, false, 0, stall.cause());
    }

    @Override
    public void receive(String node, Message.FromSource message) {
        Asked request = asked.stream()
                .filter(each -> each.id == message.id() && each.answer == null)
                .findFirst()
                .orElse(null);
        if (request == null || !readsFrom(node)) {
            return;
        }
        switch (message) {
            case Message.RangeRefused(var _, var reason) -> fail(node + " answered that " + reason);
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

    @Override
    public void committed() {
        writer.committed();
    }

    @Override
    public void linkChanged(String node) {
        if (readsFrom(node)) {
            fail("the link to " + node + " broke");
        }
    }

    @Override
    public void stop() {
        leaveSource();
        retry.cancel();
        writer.stop();
    }

    private boolean readsFrom(String node) {
        return source != null && source.node().equals(node);
    }

    private boolean isFilled() {
        return appendedEnd == Blocks.END && writer.isAllCommitted();
    }

    private void queue() {
        ticket = restores.join(() -> 0, this::chooseSource);
    }

    /// This node if it has a replica of the source, and after each failure of a source the next one.
    private void chooseSource() {
        List<String> nodes = origin().nodes().stream()
                .filter(self.outbox()::isConnected)
                .sorted(Comparator.comparing(node -> !node.equals(self.node())))
                .toList();
        if (!log.hasRoom()) {
            fail(NO_ROOM);
        } else if (nodes.isEmpty()) {
            fail("no node of the source is within reach");
        } else {
            source = self.redirect(nodes.get(failures % nodes.size()), origin().volumeId());
            askedEnd = appendedEnd;
            deadline.start();
            ask(source);
        }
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

    private void ask(Channel from) {
        long rangeBytes = (long) rangeBlocks * BLOCK_BYTES;
        while (askedEnd < Blocks.END
                && asked.size() < 2 * settings.sessionWindowFrames()
                && writer.hasWindow(asked.size() * rangeBytes)
                && keepsPace(rangeBytes)) {
            long first = askedEnd;
            askedEnd = Math.min(Blocks.END, (first / rangeBlocks + 1) * rangeBlocks);
            asked.addLast(new Asked(++lastId));
            from.send(new Message.ReadRange(lastId, self.volumeId(), origin().snapshot(), first, askedEnd));
        }
    }

    /// The slowest replica would otherwise drop off the live lane, and need the same data again from the disk. It
    /// only slows the restore, to a range at a time, so one that hangs holds up nothing.
    private boolean keepsPace(long rangeBytes) {
        if (asked.size() * rangeBytes + log.longestBacklogBytes() < settings.clientWindowBytes()) {
            return true;
        }
        boolean due = !paceAlarm.isSet();
        paceAlarm.set(PACE_DELAY);
        return due;
    }

    private void appendInOrder() {
        while (!asked.isEmpty() && asked.getFirst().answer != null) {
            SnapshotRange range = requireNonNull(asked.getFirst().answer);
            if (!writer.append(range, this::advance)) {
                fail(NO_ROOM);
                return;
            }
            asked.removeFirst();
            appendedEnd = Math.max(appendedEnd, range.nextBlock());
            range.batch().data().release();
            retry.reset();
            stall.progressed();
        }
    }

    /// It gives up its place in the queue too, so that a restore which is stuck holds up no other.
    private void fail(String problem) {
        if (stall.failed(problem)) {
            LOG.atInfo()
                    .addKeyValue("volume", log.authority().volumeName())
                    .addKeyValue("epoch", self.epoch())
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
        return requireNonNull(log.authority().lineage().origin());
    }
}
