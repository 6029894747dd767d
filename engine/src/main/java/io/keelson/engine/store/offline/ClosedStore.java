package io.keelson.engine.store.offline;

import io.keelson.authority.Position;
import io.keelson.engine.block.BlockView;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.History;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.host.Disk;
import io.keelson.engine.store.checkpoint.Checkpoint;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.extent.ChunkMap;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.format.StoreDirectory;
import io.keelson.engine.store.format.StoreException;
import io.keelson.engine.store.format.Superblock;
import io.keelson.engine.store.wal.GroupHeader;
import io.keelson.engine.store.wal.Segment;
import io.keelson.engine.store.wal.WalScan;
import io.netty.buffer.ByteBufAllocator;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;

/// A store that no replica has open, read as it lies. It holds the owner lock and changes no byte: where an opening
/// would replay the WAL, this only notes where each record's data is. All of it blocks.
public final class ClosedStore implements Closeable {
    private final StoreFiles files;
    private final Superblock superblock;
    private final Checkpoint checkpoint;
    private final Extent extent;
    private final WalScan scan;
    private final Optional<String> condemnation;

    /// Those after the floor.
    private final List<ClosedView.Logged> records = new ArrayList<>();

    private History history;

    /// Reads a store whose lock is held, whole or not, in the format that `superblock` names.
    ClosedStore(StoreFiles files, StoreDirectory directory, Superblock superblock, Checkpoint checkpoint)
            throws IOException {
        this.files = files;
        this.superblock = superblock;
        this.checkpoint = checkpoint;
        condemnation = directory.condemnation();
        history = checkpoint.history();
        extent = files.openExtent(directory, checkpoint);
        extent.files.checksums().rollBackInMemory();
        scan = files.scanWal(directory, checkpoint, extent, superblock.salt());
        for (Segment segment : scan.segments.all()) {
            if (history.head().lsn() < segment.lastLsn()) {
                index(segment);
            }
        }
        scan.requireSettledWithin(history);
    }

    /// @param path the store's directory on the disk
    public static ClosedStore open(Disk disk, String path, StoreSettings settings, ByteBufAllocator allocator)
            throws IOException {
        var directory = new StoreDirectory(disk, path);
        var files = new StoreFiles(settings, allocator);
        return files.closingOnFailure(() -> {
            files.keep(directory.lock());
            Superblock superblock = files.decode(directory.superblock().read());
            StoreDirectory current = directory.withStaged(superblock.format());
            Checkpoint checkpoint = Checkpoint.decode(current.checkpoint().read());
            if (checkpoint.rebuild() != null) {
                throw StoreException.damaged(
                        "the store is incomplete: a rebuild had begun to fill it, and did not finish");
            }
            return new ClosedStore(files, current, superblock, checkpoint);
        });
    }

    private void index(Segment segment) throws IOException {
        for (Segment.Group group : segment.groupsFrom(history.head().lsn() + 1, Integer.MAX_VALUE)) {
            long[] end = {group.offset() + GroupHeader.BYTES};
            segment.read(List.of(group), -1, extent.files, entry -> {
                end[0] += entry.encodedBytes();
                if (entry.lsn() > checkpoint.floor().lsn()) {
                    history = StoreFiles.following(history, entry);
                    records.add(new ClosedView.Logged(entry, segment.file, end[0]));
                }
                return true;
            });
        }
    }

    public Superblock superblock() {
        return superblock;
    }

    /// What a scrub said, if it found that the store differs from the other replicas.
    public Optional<String> condemnation() {
        return condemnation;
    }

    /// The last record that the store knows to be committed.
    public Position committed() {
        return history.positionAt(scan.settledLsn);
    }

    public History history() {
        return history;
    }

    public Position head() {
        return history.head();
    }

    /// How much the records after [#committed] write or zero.
    public long uncommittedBytes() {
        return records.stream()
                .filter(logged -> logged.entry().lsn() > scan.settledLsn)
                .mapToLong(logged -> (long) logged.entry().change().blockCount() * Blocks.BLOCK_BYTES)
                .sum();
    }

    public boolean hasTornTail() {
        return scan.tornTail || superblock.tornTail();
    }

    /// As of [#committed], oldest first.
    public List<Snapshot> snapshots() {
        var byNumber = new TreeMap<Long, Snapshot>();
        extent.snapshots.list().forEach(snapshot -> byNumber.put(snapshot.number(), snapshot));
        for (ClosedView.Logged logged : upTo(scan.settledLsn)) {
            WalRecord record = logged.entry().record;
            if (record.change() instanceof Change.Take(var number, var takenMillis, var sizeBytes)) {
                byNumber.put(number, new Snapshot(number, record.position(), takenMillis, sizeBytes));
            } else if (record.change() instanceof Change.Drop(var number)) {
                byNumber.remove(number);
            }
        }
        return List.copyOf(byNumber.values());
    }

    public BlockView volume(boolean includeUncommitted) {
        return new ClosedView(extent.files, extent.map, includeUncommitted ? records : upTo(scan.settledLsn));
    }

    /// @param snapshot one of [#snapshots]
    public BlockView snapshot(Snapshot snapshot) {
        ChunkMap base =
                extent.snapshots.view(snapshot.number()).map(view -> view.map).orElse(extent.map);
        return new ClosedView(extent.files, base, upTo(snapshot.position().lsn()));
    }

    private List<ClosedView.Logged> upTo(long lsn) {
        return records.subList(0, Math.clamp(lsn - checkpoint.floor().lsn(), 0, records.size()));
    }

    @Override
    public void close() {
        files.close();
    }
}
