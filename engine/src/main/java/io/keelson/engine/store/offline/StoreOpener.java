package io.keelson.engine.store.offline;

import io.keelson.authority.Position;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Encoding;
import io.keelson.engine.block.History;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.store.StoreRepair;
import io.keelson.engine.store.checkpoint.ChangeLog;
import io.keelson.engine.store.checkpoint.ChangedRanges;
import io.keelson.engine.store.checkpoint.Checkpoint;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.extent.ChecksumFile;
import io.keelson.engine.store.extent.ChecksumJournal;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.extent.ExtentFiles;
import io.keelson.engine.store.format.StoreDirectory;
import io.keelson.engine.store.format.StoreException;
import io.keelson.engine.store.format.StoreName;
import io.keelson.engine.store.format.Superblock;
import io.keelson.engine.store.wal.LogEntry;
import io.keelson.engine.store.wal.RecentRecords;
import io.keelson.engine.store.wal.Segment;
import io.keelson.engine.store.wal.WalMark;
import io.keelson.engine.store.wal.WalScan;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Opens a store: checks that it is the expected one, and replays its WAL. All of it blocks.
public final class StoreOpener {
    private static final int REPLAY_BYTES = 1 << 20;

    private final StoreDirectory directory;
    private final StoreSettings settings;
    private final ByteBufAllocator allocator;

    /// What to close if the store turns out to be unusable, the lock last.
    private final Deque<Closeable> opened = new ArrayDeque<>();

    private History history = History.at(Position.START);
    private long replayedBytes;

    public StoreOpener(StoreDirectory directory, StoreSettings settings, ByteBufAllocator allocator) {
        this.directory = directory;
        this.settings = settings;
        this.allocator = allocator;
    }

    /// @param storeId the ID that the authority records, if it does yet
    public Recovered open(StoreName name, @Nullable String storeId) throws IOException {
        return holdingLock(lock -> recover(lock, openSuperblock(name, storeId)));
    }

    interface Locked<T> {
        T run(Closeable lock) throws IOException;
    }

    <T> T holdingLock(Locked<T> work) throws IOException {
        try {
            return StoreException.ifNonsense(() -> work.run(keep(directory.lock())));
        } catch (IOException failure) {
            closeAll();
            throw failure;
        }
    }

    public void closeAll() {
        StoreDirectory.closeAll(opened);
    }

    private Superblock openSuperblock(StoreName name, @Nullable String storeId) throws IOException {
        ByteBuf content = directory.superblock().readFromDisk();
        Superblock found = decode(content);
        if (!found.name().equals(name) || (storeId != null && !storeId.equals(found.storeId()))) {
            throw StoreException.lost("the directory holds store " + found.storeId() + " of replica "
                    + found.name().replica() + ", and not the recorded one");
        }
        directory.superblock().repair(content);
        return found;
    }

    public Superblock decode(ByteBuf content) throws IOException {
        Superblock found =
                Superblock.decode(content.duplicate(), settings.format().marker());
        if (found.chunkBlocks() != settings.chunkBlocks()) {
            throw StoreException.blocked("the store has chunks of " + found.chunkBlocks() + " blocks, and this agent"
                    + " uses " + settings.chunkBlocks() + ". Nothing was changed. Use the release that wrote it.");
        }
        return found;
    }

    private Recovered recover(Closeable lock, Superblock found) throws IOException {
        StoreRepair.refuseIfCondemned(directory);
        ByteBuf content = directory.checkpoint().readFromDisk();
        Checkpoint checkpoint = Checkpoint.decode(content.duplicate());
        directory.checkpoint().repair(content);
        directory.disk().create(directory.checksumJournal()).close();
        directory.disk().syncDirectory(directory.changes());
        dropCachesUnlessClosedCleanly();
        directory.disk().delete(directory.reservation());
        directory.disk().syncDirectory(directory.path());
        new ChangedRanges(directory).deleteAllBut(checkpoint.ranges());

        Extent extent = openExtent(checkpoint);
        extent.files.checksums().rollBack();
        directory.disk().syncDirectory(directory.wal());
        for (long sequence : directory.segments()) {
            if (sequence < checkpoint.wal().firstSegment()) {
                directory.disk().delete(directory.segment(sequence));
            }
        }
        WalScan scan = scanWal(checkpoint, extent, found.salt());
        Superblock superblock = found.withTornTail(found.tornTail() || scan.tornTail);
        if (!superblock.equals(found)) {
            directory.superblock().write(superblock.encode());
        }
        extent.slots.allowBelow(Integer.MAX_VALUE);
        extent.slots.assumeUnpunchedBelow((int) Math.ceilDiv(extent.files.data().size(), extent.files.chunkBytes()));

        var recent = new RecentRecords(extent.chunkBlocks);
        opened.push(() -> recent.removeAfter(-1));
        var changes = new ChangeLog(checkpoint.floor().lsn());
        history = checkpoint.history();
        replay(scan, extent, recent, changes);
        return new Recovered(
                directory,
                lock,
                superblock,
                checkpoint,
                extent,
                scan.segments,
                history,
                scan.settledLsn,
                recent,
                changes,
                replayedBytes);
    }

    /// Replay writes through the page cache, where a page whose write-back failed may never reach the disk again. A run
    /// that was killed may have met such a failure too.
    private void dropCachesUnlessClosedCleanly() throws IOException {
        if (directory.has(directory.closedCleanly())) {
            directory.disk().delete(directory.closedCleanly());
            return;
        }
        for (String path :
                List.of(directory.data(), directory.checksums(), directory.checksumJournal(), directory.map())) {
            try (DiskFile file = directory.disk().open(path)) {
                file.dropCache();
            }
        }
    }

    Extent openExtent(Checkpoint checkpoint) throws IOException {
        DiskFile data = keep(directory.disk().open(directory.data()));
        DiskFile checksums = keep(directory.disk().open(directory.checksums()));
        var journal = new ChecksumJournal(directory.disk(), directory.checksumJournal());
        var extent = new Extent(new ExtentFiles(
                data, new ChecksumFile(checksums, journal, allocator), settings.chunkBlocks(), allocator));
        extent.slots.allowBelow(Math.ceilDiv(
                Math.max(data.size() / Blocks.BLOCK_BYTES, checksums.size() / Integer.BYTES), settings.chunkBlocks()));
        extent.mapFile.load(directory, checkpoint, extent);
        return extent;
    }

    WalScan scanWal(Checkpoint checkpoint, Extent extent, long salt) throws IOException {
        var scan = new WalScan(checkpoint, extent);
        for (long sequence : directory.segments()) {
            if (sequence >= checkpoint.wal().firstSegment()) {
                scan.scan(new Segment(sequence, keep(directory.disk().open(directory.segment(sequence))), salt));
            }
        }
        scan.finish(checkpoint, WalMark.read(directory));
        return scan;
    }

    private void replay(WalScan scan, Extent extent, RecentRecords recent, ChangeLog changes) throws IOException {
        Segment.EntryVisitor replayer = entry -> {
            history = following(history, entry);
            if (entry.lsn() > scan.settledLsn) {
                recent.add(entry.load(extent.files));
                return true;
            }
            extent.plan(entry);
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

    static History following(History history, LogEntry entry) throws StoreException {
        if (entry.lsn() != history.head().lsn() + 1) {
            throw StoreException.damaged("the WAL has a gap after " + history.head());
        }
        return history.extendedTo(entry.record.position());
    }

    private <T extends Closeable> T keep(T resource) {
        opened.push(resource);
        return resource;
    }
}
