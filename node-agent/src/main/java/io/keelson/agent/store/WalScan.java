package io.keelson.agent.store;

import io.keelson.agent.host.DiskFile;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Finds the WAL's groups after a restart, and tells a torn tail from damage further back.
///
/// One group is written at a time. So only the last can be torn, and any trace of a later one proves damage.
final class WalScan {
    final Segments segments;
    long settledLsn;
    boolean tornTail;

    private final Extent extent;

    WalScan(Checkpoint checkpoint, Extent extent) {
        this.segments = new Segments(checkpoint.wal());
        this.settledLsn = checkpoint.floor().lsn();
        this.extent = extent;
    }

    void scan(Segment segment) throws IOException {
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
                    index += scanPage(segment, window, index, offset + index == segment.usedBytes);
                }
                offset += index;
            }
        } finally {
            window.release();
        }
    }

    void finish(Checkpoint checkpoint) throws StoreException {
        if (segments.nextGroup < checkpoint.wal().nextGroup()) {
            throw damaged();
        }
    }

    /// Returns how many bytes it has dealt with.
    private int scanPage(Segment segment, ByteBuf window, int index, boolean atEndOfGroups) throws StoreException {
        GroupHeader header = segment.header(window, index);
        if (atEndOfGroups
                && header != null
                && header.marks().sequence() == segments.nextGroup
                && index + header.groupBytes() <= window.writerIndex()) {
            Optional<List<LogEntry>> entries = header.entries(window, index, extent.chunkBlocks);
            if (entries.isPresent()) {
                accept(segment, header, entries.get());
                return header.groupBytes();
            }
        }
        noteTrace(header);
        noteTrace(segment.header(window, index + DiskFile.PAGE_BYTES - GroupHeader.BYTES));
        return DiskFile.PAGE_BYTES;
    }

    private void accept(Segment segment, GroupHeader header, List<LogEntry> entries) {
        entries.forEach(entry -> Arrays.stream(entry.slots).forEach(extent.slots::retain));
        segments.index(segment, header, entries, extent.slots);
        settledLsn = Math.max(settledLsn, header.marks().settledLsn());
        // An earlier run dropped its torn group and wrote this one, of the same number, in a new segment.
        tornTail = false;
    }

    private void noteTrace(@Nullable GroupHeader trace) throws StoreException {
        if (trace == null) {
            return;
        }
        if (trace.marks().sequence() != segments.nextGroup) {
            throw damaged();
        }
        tornTail = true;
    }

    private StoreException damaged() {
        return StoreException.damaged("the WAL is damaged before its tail, at group " + segments.nextGroup);
    }
}
