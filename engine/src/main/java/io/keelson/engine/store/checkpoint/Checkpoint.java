package io.keelson.engine.store.checkpoint;

import io.keelson.authority.Position;
import io.keelson.engine.block.Encoding;
import io.keelson.engine.block.History;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.block.RecoveryPoints;
import io.keelson.engine.store.extent.MapFile;
import io.keelson.engine.store.extent.PageAddress;
import io.keelson.engine.store.extent.SnapshotCatalog;
import io.keelson.engine.store.wal.WalBounds;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The root of a store's durable state. The extent holds everything up to the floor, and may hold later records that
/// the WAL shows to be committed; replay writes those again.
///
/// @param history ends at the floor
/// @param rebuild present while the store is incomplete
public record Checkpoint(
        History history,
        WalBounds wal,
        List<PageAddress> pages,
        List<ChangedRanges.Range> ranges,
        RecoveryPoints needs,
        @Nullable RebuildProgress rebuild,
        SnapshotCatalog catalog) {

    public static final Checkpoint EMPTY = new Checkpoint(
            History.at(Position.START),
            new WalBounds(0, 0, 0),
            List.of(),
            List.of(),
            RecoveryPoints.NONE,
            null,
            SnapshotCatalog.EMPTY);

    public MapFile.Roots roots() {
        return new MapFile.Roots(pages, catalog);
    }

    Checkpoint with(MapFile.Roots roots, List<ChangedRanges.Range> extended) {
        return new Checkpoint(history, wal, roots.pages(), extended, needs, rebuild, roots.catalog());
    }

    public Position floor() {
        return history.head();
    }

    public ByteBuf encode() {
        ByteBuf out = Unpooled.buffer();
        History.write(out, history);
        out.writeLong(wal.firstSegment()).writeLong(wal.firstGroup()).writeLong(wal.nextGroup());
        Encoding.writeList(out, pages, PageAddress::write);
        Encoding.writeList(
                out, ranges, (_, range) -> out.writeLong(range.afterLsn()).writeLong(range.lastLsn()));
        RecoveryPoints.write(out, needs);
        Encoding.writeOptional(out, rebuild, RebuildProgress::write);
        if (!catalog.equals(SnapshotCatalog.EMPTY)) {
            catalog.write(out);
        }
        return out;
    }

    public static Checkpoint decode(ByteBuf in) {
        return new Checkpoint(
                History.read(in),
                new WalBounds(in.readLong(), in.readLong(), in.readLong()),
                Encoding.readList(in, PageAddress::read),
                Encoding.readList(in, _ -> new ChangedRanges.Range(in.readLong(), in.readLong())),
                RecoveryPoints.read(in),
                Encoding.readOptional(in, RebuildProgress::read),
                in.isReadable() ? SnapshotCatalog.read(in) : SnapshotCatalog.EMPTY);
    }
}
