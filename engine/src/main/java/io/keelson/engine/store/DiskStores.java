package io.keelson.engine.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.engine.host.Disk;
import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Turns;
import io.keelson.engine.store.checkpoint.Checkpoint;
import io.keelson.engine.store.disk.DiskScheduler;
import io.keelson.engine.store.disk.FreeSpace;
import io.keelson.engine.store.disk.GuardedDisk;
import io.keelson.engine.store.disk.ReserveFile;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.format.StoreDirectory;
import io.keelson.engine.store.format.StoreException;
import io.keelson.engine.store.format.StoreName;
import io.keelson.engine.store.format.Superblock;
import io.keelson.engine.store.offline.ClosedStore;
import io.keelson.engine.store.offline.StoreOpener;
import io.keelson.engine.store.wal.SegmentPool;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The stores on one disk. Every method that throws `IOException` blocks.
public final class DiskStores {
    public static final String STORES = "stores";

    /// Holds stores that are half made or half deleted, so that one under `stores` is always whole.
    private static final String TRASH = "trash";

    private static final Logger LOG = LoggerFactory.getLogger(DiskStores.class);

    private final Disk disk;
    private final DiskScheduler scheduler;
    private final ReserveFile reserveFile;
    private final FreeSpace room;
    private final ByteBufAllocator allocator;
    private final StoreSettings settings;
    private final int format;
    private final SegmentPool pool;
    private final Turns reservations = new Turns();
    private final Turns deletions = new Turns();

    /// @param onChange hears when the disk hangs, answers, fills up or finds room
    public DiskStores(Disk disk, Loop loop, StoreSettings settings, Runnable onChange) {
        this.scheduler = new DiskScheduler(loop, disk, onChange);
        this.reserveFile = new ReserveFile(disk);
        this.room = new FreeSpace(scheduler, disk, reserveFile, onChange);
        this.disk = new GuardedDisk(disk, reserveFile, scheduler);
        this.allocator = loop.allocator();
        this.settings = settings;
        this.format = settings.format().marker();
        this.pool = new SegmentPool(this.disk, room, settings);
    }

    /// For all work on this disk.
    public DiskScheduler scheduler() {
        return scheduler;
    }

    public FreeSpace room() {
        return room;
    }

    /// Clears what an earlier run left half done, and returns the superblocks that can be read. Call it first.
    public List<Superblock> start() throws IOException {
        reserveFile.open();
        for (String directory : List.of(TRASH, SegmentPool.DIRECTORY, STORES)) {
            disk.createDirectory(directory);
            disk.syncDirectory(directory);
        }
        disk.syncDirectory("");
        for (String directory : List.of(TRASH, SegmentPool.DIRECTORY)) {
            for (String name : disk.list(directory)) {
                disk.delete(directory + "/" + name);
            }
        }

        var found = new ArrayList<Superblock>();
        for (String name : disk.list(STORES)) {
            try {
                var directory = new StoreDirectory(disk, STORES + "/" + name);
                found.add(Superblock.decode(directory.superblock().read(), format));
            } catch (IOException unreadable) {
                LOG.warn("Cannot read {}: {}", disk.describe(STORES + "/" + name), unreadable.getMessage());
            }
        }
        return found;
    }

    /// Makes an empty store, unless the replica has one here.
    public void create(StoreName name, String storeId, long salt, String authority) throws IOException {
        if (exists(name.volumeId(), name.replica())) {
            return;
        }
        var draft = new StoreDirectory(disk, TRASH + "/" + storeId);
        for (String directory : List.of(draft.path(), draft.wal(), draft.changes())) {
            disk.createDirectory(directory);
        }
        for (String file : List.of(draft.data(), draft.checksums(), draft.map())) {
            disk.create(file).close();
        }
        var superblock = new Superblock(format, name, storeId, salt, settings.chunkBlocks(), 0, false, authority);
        draft.superblock().create(superblock.encode());
        draft.checkpoint().create(Checkpoint.EMPTY.encode());
        disk.syncDirectory(draft.path());
        move(draft.path(), path(name.volumeId(), name.replica()));
    }

    /// Opens, migrates and recovers a store. [StoreException#stateAfter] tells what a failure means.
    ///
    /// @param storeId the ID that the authority records, if it does yet
    public Store open(StoreName name, @Nullable String storeId) throws IOException {
        var opener = new StoreOpener(existing(name.volumeId(), name.replica()), settings, allocator);
        return new Store(scheduler, settings, pool, room, reservations, opener.open(name, storeId));
    }

    /// Opens a store that nobody has open, only to read it.
    public ClosedStore openClosed(String volumeId, String replica) throws IOException {
        return ClosedStore.open(disk, existing(volumeId, replica).path(), settings, allocator);
    }

    private StoreDirectory existing(String volumeId, String replica) throws IOException {
        if (!exists(volumeId, replica)) {
            throw StoreException.lost("there is no store at " + describe(volumeId, replica));
        }
        return new StoreDirectory(disk, path(volumeId, replica));
    }

    /// Deletes a store that nobody has open. Returns whether there was one.
    public boolean destroy(String volumeId, String replica) throws IOException {
        if (!exists(volumeId, replica)) {
            return false;
        }
        String trashed = TRASH + "/" + directoryName(volumeId, replica);
        try (Closeable _ = new StoreDirectory(disk, path(volumeId, replica)).lock()) {
            disk.delete(trashed);
            move(path(volumeId, replica), trashed);
        }
        disk.delete(trashed);
        return true;
    }

    /// Records an authority in a store that nobody has open, if there is one.
    public void keepAuthority(String volumeId, String replica, String authority) throws IOException {
        if (!exists(volumeId, replica)) {
            return;
        }
        var directory = new StoreDirectory(disk, path(volumeId, replica));
        try (Closeable _ = directory.lock()) {
            ByteBuf content = directory.superblock().readFromDisk();
            Superblock kept = Superblock.decode(content.duplicate(), format);
            if (!kept.authority().equals(authority)) {
                directory.superblock().repair(content);
                directory.superblock().write(kept.withAuthority(authority).encode());
            }
        }
    }

    /// Does [#destroy] from the loop, one store at a time.
    public void destroyInTurn(String volumeId, String replica, Consumer<Optional<IOException>> done) {
        Consumer<Optional<IOException>> finish = failure -> {
            deletions.next();
            done.accept(failure);
        };
        deletions.add(() -> scheduler.offload(
                () -> destroy(volumeId, replica),
                _ -> finish.accept(Optional.empty()),
                failure -> finish.accept(Optional.of(failure))));
    }

    public long usedBytes(String volumeId, String replica) throws IOException {
        return exists(volumeId, replica) ? disk.usedBytes(path(volumeId, replica)) : 0;
    }

    /// Where a person finds the store. It does not block.
    public String describe(String volumeId, String replica) {
        return disk.describe(path(volumeId, replica));
    }

    private boolean exists(String volumeId, String replica) throws IOException {
        return !disk.list(path(volumeId, replica)).isEmpty();
    }

    private void move(String from, String to) throws IOException {
        disk.rename(from, to);
        disk.syncDirectory(STORES);
        disk.syncDirectory(TRASH);
    }

    private static String path(String volumeId, String replica) {
        return STORES + "/" + directoryName(volumeId, replica);
    }

    /// An identity may be long and hold any visible character, so only a plain one is used as it is.
    private static String directoryName(String volumeId, String replica) {
        return replica.matches("[a-z0-9][a-z0-9.-]{0,127}")
                ? replica + "_" + volumeId
                : "_" + UUID.nameUUIDFromBytes(replica.getBytes(UTF_8)) + "_" + volumeId;
    }
}
