package io.keelson.engine.store.offline;

import io.keelson.authority.Position;
import io.keelson.engine.block.Encoding;
import io.keelson.engine.block.History;
import io.keelson.engine.store.checkpoint.ChangeLog;
import io.keelson.engine.store.checkpoint.ChangedRanges;
import io.keelson.engine.store.checkpoint.Checkpoint;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.format.StoreDirectory;
import io.keelson.engine.store.format.StoreException;
import io.keelson.engine.store.format.StoreName;
import io.keelson.engine.store.format.Superblock;
import io.keelson.engine.store.wal.RecentRecords;
import io.keelson.engine.store.wal.Segment;
import io.keelson.engine.store.wal.Wal;
import io.keelson.engine.store.wal.WalScan;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Opens a store: checks that it is the expected one, migrates it, and replays its WAL. All of it blocks.
public final class StoreOpener {
    private static final int REPLAY_BYTES = 1 << 20;

    private final StoreDirectory directory;
    private final StoreFiles files;
    private final Migrator migrator;

    private History history = History.at(Position.START);
    private long replayedBytes;

    /// What opening a store found, with all settled records applied.
    ///
    /// @param changes the records that were applied since the checkpoint
    /// @param replayedBytes their weight
    public record Recovered(
            StoreDirectory directory,
            Closeable lock,
            Superblock superblock,
            Checkpoint checkpoint,
            Extent extent,
            Wal.Replayed log,
            ChangeLog changes,
            long replayedBytes) {}

    public StoreOpener(StoreDirectory directory, StoreSettings settings, ByteBufAllocator allocator) {
        this.directory = directory;
        this.files = new StoreFiles(settings, allocator);
        this.migrator = new Migrator(directory, settings, allocator);
    }

    /// @param storeId the ID that the authority records, if it does yet
    public Recovered open(StoreName name, @Nullable String storeId) throws IOException {
        return files.closingOnFailure(() -> {
            Closeable lock = files.keep(directory.lock());
            Superblock found = openSuperblock(name, storeId);
            Optional<String> condemnation = directory.condemnation();
            if (condemnation.isPresent()) {
                throw StoreException.damaged(condemnation.get());
            }
            return recover(lock, migrator.migrate(found));
        });
    }

    private Superblock openSuperblock(StoreName name, @Nullable String storeId) throws IOException {
        ByteBuf content = directory.superblock().readFromDisk();
        Superblock found = files.decode(content);
        if (!found.name().equals(name) || (storeId != null && !storeId.equals(found.storeId()))) {
            throw StoreException.lost("the directory holds store " + found.storeId() + " of replica "
                    + found.name().replica() + ", and not the recorded one");
        }
        directory.superblock().repair(content);
        return found;
    }

    private Recovered recover(Closeable lock, Superblock found) throws IOException {
        ByteBuf content = directory.checkpoint().readFromDisk();
        Checkpoint checkpoint = Checkpoint.decode(content.duplicate());
        directory.checkpoint().repair(content);
        directory.disk().create(directory.checksumJournal()).close();
        directory.disk().syncDirectory(directory.changes());
        dropCachesUnlessClosedCleanly();
        directory.disk().delete(directory.reservation());
        directory.disk().syncDirectory(directory.path());
        new ChangedRanges(directory).deleteAllBut(checkpoint.ranges());

        Extent extent = files.openExtent(directory, checkpoint);
        extent.files.checksums().rollBack();
        directory.disk().syncDirectory(directory.wal());
        for (long sequence : directory.segments()) {
            if (sequence < checkpoint.wal().firstSegment()) {
                directory.disk().delete(directory.segment(sequence));
            }
        }
        WalScan scan = files.scanWal(directory, checkpoint, extent, found.salt());
        Superblock superblock = found.withTornTail(found.tornTail() || scan.tornTail);
        if (!superblock.equals(found)) {
            directory.superblock().write(superblock.encode());
        }
        extent.slots.allowBelow(Integer.MAX_VALUE);
        extent.slots.assumeUnpunchedBelow((int) Math.ceilDiv(extent.files.data().size(), extent.files.chunkBytes()));

        var recent = new RecentRecords(extent.chunkBlocks);
        files.keep(() -> recent.removeAfter(-1));
        var changes = new ChangeLog(checkpoint.floor().lsn());
        history = checkpoint.history();
        replay(scan, extent, recent, changes);
        var log = new Wal.Replayed(scan.segments, recent, history, scan.settledLsn);
        return new Recovered(directory, lock, superblock, checkpoint, extent, log, changes, replayedBytes);
    }

    /// Replay writes through the page cache. A run that was killed may have met a failed write-back too.
    private void dropCachesUnlessClosedCleanly() throws IOException {
        if (directory.has(directory.closedCleanly())) {
            directory.disk().delete(directory.closedCleanly());
        } else {
            directory.dropCaches();
        }
    }

    private void replay(WalScan scan, Extent extent, RecentRecords recent, ChangeLog changes) throws IOException {
        Segment.EntryVisitor replayer = entry -> {
            history = StoreFiles.following(history, entry);
            if (entry.lsn() > scan.settledLsn) {
                recent.add(entry.load(extent.files));
                return true;
            }
            extent.plan(entry.record, entry.slots);
            extent.takeBatch().run();
            extent.finishBatch();
            changes.add(entry.change());
            replayedBytes += entry.change().weight();
            return true;
        };
        for (Segment segment : scan.segments.all()) {
            while (history.head().lsn() < segment.lastLsn()) {
                long replayed = history.head().lsn();
                segment.read(segment.groupsFrom(replayed + 1, REPLAY_BYTES), replayed, extent.files, replayer);
                Encoding.require(history.head().lsn() > replayed, "a group lacks the records that it counts");
            }
        }
        scan.requireSettledWithin(history);
    }
}
