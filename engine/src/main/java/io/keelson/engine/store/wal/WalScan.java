package io.keelson.engine.store.wal;

import io.keelson.engine.block.History;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.format.StoreException;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Finds the WAL's groups after a restart, and tells a torn tail from damage further back.
///
/// One group is written at a time. So only the last can be torn, and any trace of a later one proves damage. So does
/// an end short of the [WalMark]. Damage that lies wholly behind the floor costs only what was kept for other
/// replicas.
public final class WalScan {
    public final Segments segments;
    public long settledLsn;
    public boolean tornTail;

    private final Extent extent;
    private final long floorLsn;
    private final long countedGroups;
    /// The first group that is missing though others left traces, or -1.
    private long damagedGroup = -1;

    private long lastTrace = -1;

    public WalScan(WalBounds bounds, long floorLsn, Extent extent) {
        this.countedGroups = bounds.nextGroup();
        this.segments = new Segments(bounds);
        this.settledLsn = floorLsn;
        this.extent = extent;
        this.floorLsn = floorLsn;
    }

    public void scan(Segment segment) throws IOException {
        segments.add(segment);
        // What a killed process wrote may not be durable yet, and is about to be reported as such.
        segment.file.sync();
        int size = Math.toIntExact(segment.file.size() / DiskFile.PAGE_BYTES * DiskFile.PAGE_BYTES);
        ByteBuf window = extent.files.allocator().directBuffer(Math.min(size, 2 * GroupHeader.MAX_GROUP_BYTES));
        try {
            for (int offset = 0; offset < size; ) {
                int length = Math.min(size - offset, 2 * GroupHeader.MAX_GROUP_BYTES);
                segment.file.read(offset, window.setIndex(0, length).nioBuffer());
                int end = offset + length == size ? length : GroupHeader.MAX_GROUP_BYTES;
                int index = 0;
                while (index < end) {
                    index += scanPage(segment, window, index, offset + index);
                }
                offset += index;
            }
        } finally {
            window.release();
        }
    }

    public void finish(WalMark mark) throws StoreException {
        if (damagedGroup < 0 && segments.nextGroup >= Math.max(countedGroups, mark.nextGroup())) {
            return;
        }
        boolean markIsLatest = mark.nextGroup() >= Math.max(countedGroups, Math.max(lastTrace, segments.nextGroup));
        if (!markIsLatest || mark.lastLsn() > floorLsn) {
            throw StoreException.damaged("the WAL is damaged before its tail, at group "
                    + (damagedGroup < 0 ? segments.nextGroup : damagedGroup));
        }
        // All that the mark knows of is checkpointed. Groups that came after it may have been lost with the rest.
        segments.all().forEach(segment -> segment.cutAfter(floorLsn));
        segments.giveUpTo(floorLsn);
        segments.nextGroup = mark.nextGroup();
        tornTail = true;
    }

    /// @param history ends at the last record that was found
    public void requireSettledWithin(History history) throws StoreException {
        if (history.head().lsn() < settledLsn) {
            throw StoreException.damaged("the WAL ends at " + history.head() + ", before its commit position");
        }
    }

    /// Returns how many bytes it has dealt with.
    private int scanPage(Segment segment, ByteBuf window, int index, int offset) {
        GroupHeader header = segment.header(window, index);
        if (header != null
                && (isNext(segment, header, offset) || makesDamageHarmless(header))
                && index + header.groupBytes() <= window.writerIndex()) {
            Optional<List<LogEntry>> entries = header.entries(window, index, extent.chunkBlocks);
            if (entries.isPresent()) {
                if (!isNext(segment, header, offset)) {
                    skipTo(segment, header, offset);
                }
                accept(segment, header, entries.get());
                return header.groupBytes();
            }
        }
        noteTrace(header);
        noteTrace(segment.header(window, index + DiskFile.PAGE_BYTES - GroupHeader.BYTES));
        return DiskFile.PAGE_BYTES;
    }

    private boolean isNext(Segment segment, GroupHeader header, int offset) {
        return damagedGroup < 0 && offset == segment.usedBytes && header.marks().sequence() == segments.nextGroup;
    }

    /// Whatever the groups before this one held is checkpointed, or cut by it.
    private boolean makesDamageHarmless(GroupHeader header) {
        return header.marks().sequence() >= segments.nextGroup && header.marks().firstLsn() <= floorLsn + 1;
    }

    private void skipTo(Segment segment, GroupHeader header, int offset) {
        damagedGroup = -1;
        segment.usedBytes = offset;
        segments.nextGroup = header.marks().sequence();
        segments.giveUpTo(header.marks().firstLsn() - 1);
    }

    private void accept(Segment segment, GroupHeader header, List<LogEntry> entries) {
        entries.forEach(entry -> Arrays.stream(entry.slots).forEach(extent.slots::retain));
        segments.index(segment, header, entries, extent.slots);
        settledLsn = Math.max(settledLsn, header.marks().settledLsn());
        // An earlier run dropped its torn group and wrote this one, of the same number, in a new segment.
        tornTail = false;
    }

    private void noteTrace(@Nullable GroupHeader trace) {
        if (trace == null) {
            return;
        }
        lastTrace = Math.max(lastTrace, trace.marks().sequence());
        if (trace.marks().sequence() == segments.nextGroup) {
            tornTail = true;
        } else if (damagedGroup < 0) {
            damagedGroup = segments.nextGroup;
        }
    }
}
