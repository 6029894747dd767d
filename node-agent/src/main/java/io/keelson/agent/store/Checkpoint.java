package io.keelson.agent.store;

import io.keelson.authority.Position;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The root of a store's durable state. The extent holds everything up to the floor, and may hold later records that
/// the WAL shows to be committed; replay writes those again.
///
/// @param history ends at the floor
/// @param rebuild present while the store is incomplete
record Checkpoint(
        History history,
        WalBounds wal,
        List<MapFile.PageAddress> pages,
        List<ChangedRanges.Range> ranges,
        Needs needs,
        @Nullable RebuildProgress rebuild) {

    static final Checkpoint EMPTY =
            new Checkpoint(History.at(Position.START), new WalBounds(0, 0, 0), List.of(), List.of(), Needs.NONE, null);

    /// The WAL starts with `firstGroup` in `firstSegment`, and held all groups below `nextGroup`.
    record WalBounds(long firstSegment, long firstGroup, long nextGroup) {}

    Position floor() {
        return history.head();
    }

    ByteBuf encode() {
        ByteBuf out = Unpooled.buffer();
        History.write(out, history);
        out.writeLong(wal.firstSegment).writeLong(wal.firstGroup).writeLong(wal.nextGroup);
        Encoding.writeList(
                out,
                pages,
                (_, page) ->
                        out.writeInt(page.index()).writeInt(page.location()).writeInt(page.checksum()));
        Encoding.writeList(
                out, ranges, (_, range) -> out.writeLong(range.afterLsn()).writeLong(range.lastLsn()));
        Needs.write(out, needs);
        Encoding.writeOptional(out, rebuild, RebuildProgress::write);
        return out;
    }

    static Checkpoint decode(ByteBuf in) {
        return new Checkpoint(
                History.read(in),
                new WalBounds(in.readLong(), in.readLong(), in.readLong()),
                Encoding.readList(in, _ -> new MapFile.PageAddress(in.readInt(), in.readInt(), in.readInt())),
                Encoding.readList(in, _ -> new ChangedRanges.Range(in.readLong(), in.readLong())),
                Needs.read(in),
                Encoding.readOptional(in, RebuildProgress::read));
    }
}
