package io.keelson.engine.block;

import io.keelson.authority.Position;
import io.netty.buffer.ByteBuf;

/// The volume as it was at one record.
///
/// @param number the authority's name for it; a later snapshot has a higher one
/// @param position that of the record which took it
/// @param takenMillis since 1970, by the clock of the primary that took it
/// @param sizeBytes the volume's size at that time
public record Snapshot(long number, Position position, long takenMillis, long sizeBytes) {
    /// The number that stands for the volume itself, among those of its snapshots.
    public static final long LIVE = 0;

    public static void write(ByteBuf out, Snapshot snapshot) {
        Encoding.writePosition(out.writeLong(snapshot.number), snapshot.position);
        out.writeLong(snapshot.takenMillis).writeLong(snapshot.sizeBytes);
    }

    public static Snapshot read(ByteBuf in) {
        return new Snapshot(in.readLong(), Encoding.readPosition(in), in.readLong(), in.readLong());
    }
}
