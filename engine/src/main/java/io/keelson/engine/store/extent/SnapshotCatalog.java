package io.keelson.engine.store.extent;

import io.keelson.engine.block.Encoding;
import io.keelson.engine.block.Snapshot;
import io.netty.buffer.ByteBuf;
import java.util.List;

/// The snapshots as of a checkpoint's floor. Format 1 has none, and a checkpoint ends without this until one is taken.
public record SnapshotCatalog(long lastNumber, List<Entry> snapshots) {
    public static final SnapshotCatalog EMPTY = new SnapshotCatalog(0, List.of());

    /// @param lists the pages of the map file that list the snapshot's own
    public record Entry(Snapshot snapshot, List<PageAddress> lists) {}

    public void write(ByteBuf out) {
        Encoding.writeList(out.writeLong(lastNumber), snapshots, (_, entry) -> {
            Snapshot.write(out, entry.snapshot);
            Encoding.writeList(out, entry.lists, PageAddress::write);
        });
    }

    public static SnapshotCatalog read(ByteBuf in) {
        return new SnapshotCatalog(
                in.readLong(),
                Encoding.readList(in, _ -> new Entry(Snapshot.read(in), Encoding.readList(in, PageAddress::read))));
    }
}
