package io.keelson.engine.store.offline;

import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.store.checkpoint.Checkpoint;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.format.Migration;
import io.keelson.engine.store.format.StoreDirectory;
import io.keelson.engine.store.format.StoreException;
import io.keelson.engine.store.format.Superblock;
import io.netty.buffer.ByteBufAllocator;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.List;

/// Brings a store whose lock is held up to the current format (P8). All of it blocks.
///
/// New files are staged beside the old ones, and count from the moment that the superblock has the new marker. After a
/// power cut, the marker therefore says whether to delete what is staged or to move it into place.
record Migrator(StoreDirectory directory, StoreSettings settings, ByteBufAllocator allocator) {
    /// @param found what both copies of the superblock durably hold
    Superblock migrate(Superblock found) throws IOException {
        List<Migration> migrations = settings.format().migrationsFrom(found.format());
        Superblock superblock = found;
        settleStaged(superblock.format());
        for (Migration migration : migrations) {
            Superblock next = superblock.withFormat(superblock.format() + 1);
            if (migration instanceof Migration.Rewrite rewrite) {
                stageAndVerify(rewrite, superblock, next);
            }
            directory.superblock().write(next.encode());
            settleStaged(next.format());
            superblock = next;
        }
        return superblock;
    }

    private void stageAndVerify(Migration.Rewrite rewrite, Superblock old, Superblock next) throws IOException {
        directory.checkpoint().repair(directory.checkpoint().readFromDisk());
        directory.dropCaches();
        Fingerprint before = fingerprint(directory, old);
        StoreDirectory staging = directory.staging(next.format());
        try {
            StoreException.malformedAsDamage(() -> stage(rewrite, staging));
            if (!fingerprint(directory.withStaged(next.format()), next).equals(before)) {
                throw StoreException.blocked("it would change the content");
            }
        } catch (StoreException | NoSuchFileException refusal) {
            // The old files are sound, so this must not pass for damage, which gets the replica replaced.
            directory.disk().delete(staging.path());
            throw StoreException.blocked("the migration from store format " + old.format() + " was refused: "
                    + refusal.getMessage() + ". The store keeps that format. Go back to the release that wrote it.");
        } catch (Disk.FullException full) {
            directory.disk().delete(staging.path());
            throw full;
        }
    }

    /// Returns the names of the staged files, which are durable and out of the page cache.
    private List<String> stage(Migration.Rewrite rewrite, StoreDirectory staging) throws IOException {
        Disk disk = directory.disk();
        disk.createDirectory(staging.path());
        rewrite.stage(directory, staging);
        List<String> names = disk.list(staging.path());
        for (String name : names) {
            if (name.equals("lock") || name.startsWith("superblock")) {
                throw StoreException.blocked("it would replace " + name);
            }
            try (DiskFile file = disk.open(staging.path() + "/" + name)) {
                file.dropCache();
            }
        }
        disk.syncDirectory(staging.path());
        disk.syncDirectory(directory.path());
        return names;
    }

    /// Moves what was staged for `format` into place, and deletes what was staged for any other.
    private void settleStaged(int format) throws IOException {
        Disk disk = directory.disk();
        for (StoreDirectory staging : directory.stagings()) {
            if (staging.equals(directory.staging(format))) {
                for (String name : disk.list(staging.path())) {
                    disk.delete(directory.path() + "/" + name);
                    disk.rename(staging.path() + "/" + name, directory.path() + "/" + name);
                }
                disk.syncDirectory(directory.path());
                disk.syncDirectory(staging.path());
            }
            disk.delete(staging.path());
            disk.syncDirectory(directory.path());
        }
    }

    private Fingerprint fingerprint(StoreDirectory store, Superblock superblock) throws IOException {
        try (var files = new StoreFiles(settings, allocator)) {
            return StoreException.malformedAsDamage(() -> {
                Checkpoint checkpoint = Checkpoint.decode(store.checkpoint().read());
                return Fingerprint.of(new ClosedStore(files, store, superblock, checkpoint), checkpoint);
            });
        }
    }
}
