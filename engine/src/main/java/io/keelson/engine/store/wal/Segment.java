package io.keelson.engine.store.wal;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.store.extent.ExtentFiles;
import io.keelson.engine.store.extent.Slots;
import io.keelson.engine.store.format.StoreException;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// One file of the WAL, and an index of its groups.
public final class Segment {
    final long sequence;
    public final DiskFile file;
    private final long salt;
    private final List<Group> groups = new ArrayList<>();

    /// The slots that its records point to. They count as shared while a replica may ask for those records.
    private final List<Pin> pins = new ArrayList<>();

    private int loosenedPins;
    public long firstGroup = -1;
    int usedBytes;

    /// Its own bytes and those of its pinned slots.
    long heldBytes;

    public int readers;

    /// A group that has records in the log. Any past `lastLsn` were cut.
    public record Group(int offset, int bytes, long firstLsn, long lastLsn) {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Pin(long lsn, int[] slots) {}

    public Segment(long sequence, DiskFile file, long salt) {
        this.sequence = sequence;
        this.file = file;
        this.salt = salt;
    }

    /// Writes a group at `offset`, durably.
    public GroupHeader write(int offset, GroupHeader.Marks marks, List<LogEntry> entries, ByteBuf buffer)
            throws IOException {
        buffer.writerIndex(GroupHeader.BYTES);
        entries.forEach(entry -> entry.encode(buffer));
        int bodyBytes = buffer.writerIndex() - GroupHeader.BYTES;
        int checksum = Blocks.checksum(buffer.nioBuffer(GroupHeader.BYTES, bodyBytes));
        var header = new GroupHeader(salt, sequence, marks, bodyBytes, checksum);
        buffer.writeZero(header.groupBytes() - buffer.writerIndex());
        header.write(buffer, 0);
        header.write(buffer, header.groupBytes() - GroupHeader.BYTES);
        file.writeDurably(offset, buffer.nioBuffer());
        return header;
    }

    public void index(GroupHeader header, List<LogEntry> entries) {
        if (firstGroup < 0) {
            firstGroup = header.marks().sequence();
        }
        if (!entries.isEmpty()) {
            long lastLsn = entries.getLast().lsn();
            groups.add(new Group(usedBytes, header.groupBytes(), header.marks().firstLsn(), lastLsn));
        }
        usedBytes += header.groupBytes();
        heldBytes += header.groupBytes();
        for (LogEntry entry : entries) {
            if (entry.inSlots()) {
                pins.add(new Pin(entry.lsn(), entry.slots));
                heldBytes += entry.change().weight();
            }
        }
    }

    /// Returns the LSN of the last pin that is loose, or 0.
    long loosenPinsUpTo(long lsn, Slots slots) {
        while (readers == 0 && loosenedPins < pins.size() && pins.get(loosenedPins).lsn <= lsn) {
            Arrays.stream(pins.get(loosenedPins++).slots).forEach(slots::loosenPin);
        }
        return loosenedPins == 0 ? 0 : pins.get(loosenedPins - 1).lsn;
    }

    public void releasePins(Slots slots) {
        pins.forEach(pin -> Arrays.stream(pin.slots).forEach(slots::releasePin));
    }

    public void cutAfter(long lsn) {
        while (!groups.isEmpty() && groups.getLast().lastLsn > lsn) {
            Group last = groups.removeLast();
            if (last.firstLsn <= lsn) {
                groups.add(new Group(last.offset, last.bytes, last.firstLsn, lsn));
            }
        }
    }

    boolean hasRecords() {
        return !groups.isEmpty();
    }

    public long firstLsn() {
        return groups.getFirst().firstLsn;
    }

    /// -1 if it has no records.
    public long lastLsn() {
        return groups.isEmpty() ? -1 : groups.getLast().lastLsn;
    }

    /// The groups from the one that holds `lsn` on: at least one, and otherwise about `maxBytes` of them.
    public List<Group> groupsFrom(long lsn, int maxBytes) {
        int found =
                Collections.binarySearch(groups, new Group(0, 0, lsn, lsn), Comparator.comparingLong(Group::lastLsn));
        int first = found >= 0 ? found : -found - 1;
        int end = first + 1;
        while (end < groups.size() && groups.get(end).offset - groups.get(first).offset < maxBytes) {
            end++;
        }
        return List.copyOf(groups.subList(first, end));
    }

    public interface EntryVisitor {
        /// Returns whether to go on. The entry's data is lent.
        boolean visit(LogEntry entry) throws IOException;
    }

    /// Reads the records of `span` that come after `afterLsn`.
    public void read(List<Group> span, long afterLsn, ExtentFiles files, EntryVisitor visitor) throws IOException {
        int start = span.getFirst().offset;
        int length = span.getLast().offset + span.getLast().bytes - start;
        ByteBuf bytes = files.allocator().directBuffer(length).writerIndex(length);
        try {
            file.read(start, bytes.nioBuffer());
            for (Group group : span) {
                for (LogEntry entry : entries(bytes, group.offset - start, files.chunkBlocks())) {
                    if (entry.lsn() > afterLsn && entry.lsn() <= group.lastLsn && !visitor.visit(entry)) {
                        return;
                    }
                }
            }
        } finally {
            bytes.release();
        }
    }

    @Nullable
    GroupHeader header(ByteBuf bytes, int offset) {
        return GroupHeader.read(bytes, offset, salt, sequence);
    }

    private List<LogEntry> entries(ByteBuf bytes, int offset, int chunkBlocks) throws StoreException {
        return Optional.ofNullable(header(bytes, offset))
                .flatMap(header -> header.entries(bytes, offset, chunkBlocks))
                .orElseThrow(() -> StoreException.damaged("a group in WAL segment " + sequence + " is damaged"));
    }
}
