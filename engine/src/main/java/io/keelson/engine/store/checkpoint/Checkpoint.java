package io.keelson.engine.store.checkpoint;

import io.keelson.authority.Position;
import io.keelson.engine.block.Encoding;
import io.keelson.engine.block.History;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.block.RecoveryPoints;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.store.extent.MapFile;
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
        List<MapFile.PageAddress> pages,
        List<ChangedRanges.Range> ranges,
        RecoveryPoints needs,
        @Nullable RebuildProgress rebuild,
        Catalog catalog) {

    public static final Checkpoint EMPTY = new Checkpoint(
            History.at(Position.START),
            new WalBounds(0, 0, 0),
            List.of(),
            List.of(),
            RecoveryPoints.NONE,
            null,
            Catalog.EMPTY);

    /// The WAL starts with `firstGroup` in `firstSegment`, and held all groups below `nextGroup`.
    public record WalBounds(long firstSegment, long firstGroup, long nextGroup) {}

    /// The snapshots as of the floor. Format 1 has none, and a checkpoint ends without this until one is taken.
    public record Catalog(long lastNumber, List<StoredSnapshot> snapshots) {
        public static final Catalog EMPTY = new Catalog(0, List.of());

        public void write(ByteBuf out) {
            Encoding.writeList(out.writeLong(lastNumber), snapshots, (_, stored) -> {
                Snapshot.write(out, stored.snapshot);
                Encoding.writeList(out, stored.lists, MapFile.PageAddress::write);
            });
        }

        public static Catalog read(ByteBuf in) {
            return new Catalog(
                    in.readLong(),
                    Encoding.readList(
                            in,
                            _ -> new StoredSnapshot(
                                    Snapshot.read(in), Encoding.readList(in, MapFile.PageAddress::read))));
        }
    }

    /// @param lists the pages of the map file that list the snapshot's own
    public record StoredSnapshot(Snapshot snapshot, List<MapFile.PageAddress> lists) {}

    public Position floor() {
        return history.head();
    }

    public ByteBuf encode() {
        ByteBuf out = Unpooled.buffer();
        History.write(out, history);
        out.writeLong(wal.firstSegment).writeLong(wal.firstGroup).writeLong(wal.nextGroup);
        Encoding.writeList(out, pages, MapFile.PageAddress::write);
        Encoding.writeList(
                out, ranges, (_, range) -> out.writeLong(range.afterLsn()).writeLong(range.lastLsn()));
        RecoveryPoints.write(out, needs);
        Encoding.writeOptional(out, rebuild, RebuildProgress::write);
        if (!catalog.equals(Catalog.EMPTY)) {
            catalog.write(out);
        }
        return out;
    }

    public static Checkpoint decode(ByteBuf in) {
        return new Checkpoint(
                History.read(in),
                new WalBounds(in.readLong(), in.readLong(), in.readLong()),
                Encoding.readList(in, MapFile.PageAddress::read),
                Encoding.readList(in, _ -> new ChangedRanges.Range(in.readLong(), in.readLong())),
                RecoveryPoints.read(in),
                Encoding.readOptional(in, RebuildProgress::read),
                in.isReadable() ? Catalog.read(in) : Catalog.EMPTY);
    }
}
