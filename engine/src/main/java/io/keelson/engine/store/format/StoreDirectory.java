package io.keelson.engine.store.format;

import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import org.slf4j.LoggerFactory;

/// The names of a store's files.
public record StoreDirectory(Disk disk, String path) {
    public Closeable lock() throws IOException {
        return disk.lock(file("lock"));
    }

    public MirroredFile superblock() {
        return new MirroredFile(disk, file("superblock"));
    }

    public MirroredFile checkpoint() {
        return new MirroredFile(disk, file("checkpoint"));
    }

    public String data() {
        return file("data");
    }

    public String checksums() {
        return file("checksums");
    }

    /// It lies among the ranges because release 0.2.0 deletes any other file there as it opens a store. So a journal
    /// never outlives a return to that release, which changes checksums without it.
    public String checksumJournal() {
        return changes() + "/checksums-undo";
    }

    public String map() {
        return file("map");
    }

    public String wal() {
        return file("wal");
    }

    public String segment(long sequence) {
        return wal() + "/" + HexFormat.of().toHexDigits(sequence);
    }

    /// The numbers of the WAL's files, in order.
    public List<Long> segments() throws IOException {
        return disk.list(wal()).stream()
                .filter(name -> name.matches("[0-9a-f]{16}"))
                .map(HexFormat::fromHexDigitsToLong)
                .toList();
    }

    public String walMark() {
        return file("wal-end");
    }

    /// An empty file that says that the last run met no disk error. It need not last longer than the page cache.
    public String closedCleanly() {
        return file("closed-cleanly");
    }

    public boolean has(String file) throws IOException {
        try (DiskFile _ = disk.open(file)) {
            return true;
        } catch (NoSuchFileException _) {
            return false;
        }
    }

    public String condemned() {
        return file("condemned");
    }

    public String changes() {
        return file("changes");
    }

    public String reservation() {
        return file("reservation");
    }

    /// Closes every one of `files`, in order, whichever of them fail. Returns whether none did.
    public static boolean closeAll(Collection<Closeable> files) {
        boolean clean = true;
        for (Closeable file : files) {
            try {
                file.close();
            } catch (IOException failure) {
                LoggerFactory.getLogger(StoreDirectory.class).warn("Cannot close a store's file", failure);
                clean = false;
            }
        }
        return clean;
    }

    private String file(String name) {
        return path + "/" + name;
    }
}
