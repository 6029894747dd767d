package io.keelson.engine.store.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import io.netty.buffer.Unpooled;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/// The names of a store's files.
///
/// @param staged for each file that a migration has written anew and not yet moved into place, where it is
public record StoreDirectory(Disk disk, String path, Map<String, String> staged) {
    private static final String STAGING = "format-";

    public StoreDirectory(Disk disk, String path) {
        this(disk, path, Map.of());
    }

    /// Where the migration to `format` writes its files.
    public StoreDirectory staging(int format) {
        return new StoreDirectory(disk, path + "/" + STAGING + format);
    }

    /// What migrations have left behind.
    public List<StoreDirectory> stagings() throws IOException {
        return disk.list(path).stream()
                .filter(name -> name.startsWith(STAGING))
                .map(name -> new StoreDirectory(disk, path + "/" + name))
                .toList();
    }

    /// The store as it is once the files that were staged for `format` are in place.
    public StoreDirectory withStaged(int format) throws IOException {
        String staging = staging(format).path;
        Map<String, String> files =
                disk.list(staging).stream().collect(toMap(name -> name, name -> staging + "/" + name));
        return new StoreDirectory(disk, path, files);
    }

    public Closeable lock() throws IOException {
        return disk.lock(file("lock"));
    }

    public MirroredFile superblock() {
        return mirrored("superblock");
    }

    public MirroredFile checkpoint() {
        return mirrored("checkpoint");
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

    /// What a scrub said, if it found that the store differs from the other replicas.
    public Optional<String> condemnation() throws IOException {
        return SealedFile.read(disk, file("condemned")).map(reason -> reason.toString(UTF_8));
    }

    public void condemn(String reason) throws IOException {
        SealedFile.write(disk, file("condemned"), Unpooled.copiedBuffer(reason, UTF_8));
        disk.syncDirectory(path);
    }

    /// Syncs the files that are written through the page cache, and drops them from it. A page whose write-back
    /// failed may otherwise stay there, and never reach the disk again.
    public void dropCaches() throws IOException {
        for (String cached : List.of(data(), checksums(), checksumJournal(), map())) {
            try (DiskFile file = disk.open(cached)) {
                file.dropCache();
            } catch (NoSuchFileException _) {
                // Release 0.2.0 kept no journal, and whoever needs another file reports it.
            }
        }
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

    private MirroredFile mirrored(String name) {
        return new MirroredFile(disk, List.of(file(name + ".0"), file(name + ".1")));
    }

    private String file(String name) {
        return staged.getOrDefault(name, path + "/" + name);
    }
}
