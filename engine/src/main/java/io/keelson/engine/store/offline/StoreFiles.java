package io.keelson.engine.store.offline;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.History;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.host.Loop;
import io.keelson.engine.store.checkpoint.Checkpoint;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.extent.ChecksumFile;
import io.keelson.engine.store.extent.ChecksumJournal;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.extent.ExtentFiles;
import io.keelson.engine.store.format.StoreDirectory;
import io.keelson.engine.store.format.StoreException;
import io.keelson.engine.store.format.Superblock;
import io.keelson.engine.store.wal.LogEntry;
import io.keelson.engine.store.wal.Segment;
import io.keelson.engine.store.wal.WalMark;
import io.keelson.engine.store.wal.WalScan;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;

/// Opens the files of one store without changing them, and keeps what has to be closed. All of it blocks.
final class StoreFiles implements Closeable {
    private final StoreSettings settings;
    private final ByteBufAllocator allocator;
    /// The lock is last.
    private final Deque<Closeable> opened = new ArrayDeque<>();

    StoreFiles(StoreSettings settings, ByteBufAllocator allocator) {
        this.settings = settings;
        this.allocator = allocator;
    }

    /// Runs `work`, and closes all if it fails.
    <T> T closingOnFailure(Loop.DiskWork<T> work) throws IOException {
        try {
            return StoreException.malformedAsDamage(work);
        } catch (IOException failure) {
            close();
            throw failure;
        }
    }

    <T extends Closeable> T keep(T resource) {
        opened.push(resource);
        return resource;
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

    Extent openExtent(StoreDirectory directory, Checkpoint checkpoint) throws IOException {
        DiskFile data = keep(directory.disk().open(directory.data()));
        DiskFile checksums = keep(directory.disk().open(directory.checksums()));
        var journal = new ChecksumJournal(directory.disk(), directory.checksumJournal());
        var extent = new Extent(new ExtentFiles(
                data, new ChecksumFile(checksums, journal, allocator), settings.chunkBlocks(), allocator));
        extent.slots.allowBelow(Math.ceilDiv(
                Math.max(data.size() / Blocks.BLOCK_BYTES, checksums.size() / Integer.BYTES), settings.chunkBlocks()));
        extent.mapFile.load(directory, checkpoint.roots(), extent);
        return extent;
    }

    WalScan scanWal(StoreDirectory directory, Checkpoint checkpoint, Extent extent, long salt) throws IOException {
        var scan = new WalScan(checkpoint.wal(), checkpoint.floor().lsn(), extent);
        for (long sequence : directory.segments()) {
            if (sequence >= checkpoint.wal().firstSegment()) {
                scan.scan(new Segment(sequence, keep(directory.disk().open(directory.segment(sequence))), salt));
            }
        }
        scan.finish(WalMark.read(directory));
        return scan;
    }

    static History following(History history, LogEntry entry) throws StoreException {
        if (entry.lsn() != history.head().lsn() + 1) {
            throw StoreException.damaged("the WAL has a gap after " + history.head());
        }
        return history.extendedTo(entry.record.position());
    }

    @Override
    public void close() {
        StoreDirectory.closeAll(opened);
    }
}
