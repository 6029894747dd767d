package io.keelson.agent.store;

import io.keelson.agent.host.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import org.slf4j.LoggerFactory;

/// The names of a store's files.
record StoreDirectory(Disk disk, String path) {
    Closeable lock() throws IOException {
        return disk.lock(file("lock"));
    }

    MirroredFile superblock() {
        return new MirroredFile(disk, file("superblock"));
    }

    MirroredFile checkpoint() {
        return new MirroredFile(disk, file("checkpoint"));
    }

    String data() {
        return file("data");
    }

    String checksums() {
        return file("checksums");
    }

    String map() {
        return file("map");
    }

    String wal() {
        return file("wal");
    }

    String segment(long sequence) {
        return wal() + "/" + HexFormat.of().toHexDigits(sequence);
    }

    /// The numbers of the WAL's files, in order.
    List<Long> segments() throws IOException {
        return disk.list(wal()).stream()
                .filter(name -> name.matches("[0-9a-f]{16}"))
                .map(HexFormat::fromHexDigitsToLong)
                .toList();
    }

    String walMark() {
        return file("wal-end");
    }

    String condemned() {
        return file("condemned");
    }

    String changes() {
        return file("changes");
    }

    String reservation() {
        return file("reservation");
    }

    /// Closes every one of `files`, in order, whichever of them fail. Returns whether none did.
    static boolean closeAll(Collection<Closeable> files) {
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
