package io.keelson.engine.store.wal;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.host.DiskFile;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Describes one group commit: a header, the records, zeros up to a page boundary, and the header again. Groups never
/// share a page, so a torn write cannot harm an earlier one, and the second copy tells a damaged group from none.
public record GroupHeader(long salt, long segment, Marks marks, int bodyBytes, int bodyChecksum) {
    /// What a group says about the log.
    ///
    /// @param sequence counts the store's groups, so that a missing one is noticed
    /// @param firstLsn cuts every earlier record from this LSN on, even if the group has no record
    /// @param settledLsn the commit position that the group makes durable
    /// @param heldByAllLsn large writes up to here may be overwritten in place from now on
    public record Marks(long sequence, long firstLsn, long settledLsn, long heldByAllLsn) {}

    public static final int BYTES = 60;
    static final int MAX_GROUP_BYTES = 2 << 20;

    static int groupBytes(int bodyBytes) {
        // Records take two pages at least, so that losing one page cannot lose both headers.
        int pages = Math.max(Math.ceilDiv(bodyBytes + 2 * BYTES, DiskFile.PAGE_BYTES), bodyBytes > 0 ? 2 : 1);
        return pages * DiskFile.PAGE_BYTES;
    }

    int groupBytes() {
        return groupBytes(bodyBytes);
    }

    public void write(ByteBuf group, int offset) {
        ByteBuf out = group.slice(offset, BYTES).clear();
        out.writeLong(salt).writeLong(segment).writeLong(marks.sequence);
        out.writeLong(marks.firstLsn).writeLong(marks.settledLsn).writeLong(marks.heldByAllLsn);
        out.writeInt(bodyBytes).writeInt(bodyChecksum).writeInt(Blocks.checksum(out.nioBuffer()));
    }

    /// Returns the header at `offset`, if there is an intact one of this store and segment.
    public static @Nullable GroupHeader read(ByteBuf bytes, int offset, long salt, long segment) {
        int covered = BYTES - Integer.BYTES;
        if (bytes.getLong(offset) != salt
                || bytes.getLong(offset + Long.BYTES) != segment
                || bytes.getInt(offset + covered) != Blocks.checksum(bytes.nioBuffer(offset, covered))) {
            return null;
        }
        ByteBuf in = bytes.slice(offset, BYTES).skipBytes(2 * Long.BYTES);
        var marks = new Marks(in.readLong(), in.readLong(), in.readLong(), in.readLong());
        return new GroupHeader(salt, segment, marks, in.readInt(), in.readInt());
    }

    /// The records of the group at `offset`, or nothing if they fail their checksum.
    Optional<List<LogEntry>> entries(ByteBuf bytes, int offset, int chunkBlocks) {
        ByteBuf body = bytes.slice(offset + BYTES, bodyBytes);
        if (Blocks.checksum(body.nioBuffer()) != bodyChecksum) {
            return Optional.empty();
        }
        var entries = new ArrayList<LogEntry>();
        while (body.isReadable()) {
            entries.add(LogEntry.decode(body, chunkBlocks));
        }
        return Optional.of(entries);
    }
}
