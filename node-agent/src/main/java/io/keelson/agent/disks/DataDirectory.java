package io.keelson.agent.disks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.keelson.agent.device.Mount;
import io.keelson.agent.linux.LinuxDisk;
import io.keelson.agent.linux.PinnedPath;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// A directory of stores that this agent alone has open. All calls go through the open directory and never through
/// its name, so none reaches the filesystem beneath a mount that has gone.
///
/// @param identity its ID is made when the directory is first used, so a wiped directory is a new disk
record DataDirectory(KnownDisk identity, HostFilesystem filesystem, PinnedPath pinned, LinuxDisk disk, Closeable lock)
        implements Closeable {
    static final String LOCK = "agent.lock";

    private static final String ID_FILE = "disk-id";

    /// A person's word that the directory is to be used as it is, although a mount seems to be missing.
    private static final String NEW_DISK = "new-disk";

    private static final Pattern ID = Pattern.compile("[a-z0-9-]{1,64}");

    static final class MissingMountException extends IOException {
        MissingMountException(Path path) {
            super(
                    ("the filesystem of %1$s is not mounted, and nothing is written beneath it. Mount it; or, if that disk"
                                    + " is gone for good, mount a new one or make the file %1$s/%2$s")
                            .formatted(path, NEW_DISK));
        }
    }

    /// Makes the directory and its ID if need be, but writes nothing where the mount of `known` is missing, or on a
    /// filesystem that cannot be durable.
    static DataDirectory open(Path path, @Nullable KnownDisk known) throws IOException {
        Path existing = nearestExisting(path);
        try (var base = PinnedPath.ofDirectory(existing)) {
            Path rest = existing.relativize(path);
            Path through = base.path().resolve(rest);
            Mount mount = Mount.withId(base.mountId());
            Path location = locate(base, mount).resolve(rest);
            requireMount(path, through, location, known);
            HostFilesystem filesystem = HostFilesystem.requireDurable(mount);
            LinuxDisk.createDurably(through);
            return claim(path, filesystem, PinnedPath.ofDirectory(through), location, known);
        }
    }

    /// Fails if the directory turns out to lie beneath the mount of `known`. Else a person's word has been used up.
    void confirm(@Nullable KnownDisk known) throws IOException {
        requireMount(Path.of(identity.directory()), pinned.path(), Path.of(requireNonNull(identity.location())), known);
        disk.delete(NEW_DISK);
    }

    /// The ID proves nothing here: a disk that was filled by copying has its stale original beneath it.
    private static void requireMount(Path path, Path through, Path location, @Nullable KnownDisk known)
            throws MissingMountException {
        if (known != null && known.isMissingAt(location) && !Files.exists(through.resolve(NEW_DISK))) {
            throw new MissingMountException(path);
        }
    }

    private static Path nearestExisting(Path path) {
        return Files.notExists(path) ? nearestExisting(requireNonNull(path.getParent())) : path;
    }

    /// The text of the ID's file, which may be damaged.
    static Optional<String> storedId(Path directory) throws IOException {
        try {
            return Optional.of(new String(Files.readAllBytes(directory.resolve(ID_FILE)), UTF_8).strip());
        } catch (NoSuchFileException _) {
            return Optional.empty();
        }
    }

    /// Fails if the name now leads elsewhere, the disk was wiped, or its filesystem takes no more writes. It writes
    /// nothing, so an idle disk may sleep.
    void check() throws IOException {
        if (!Files.isSameFile(Path.of(identity.directory()), pinned.path())) {
            throw new IOException(identity.directory() + " was unmounted or replaced");
        }
        disk.open(LOCK).close();
        if (storedId(pinned.path()).isEmpty()) {
            throw new IOException(identity.directory() + " was wiped");
        }
    }

    @Override
    public void close() throws IOException {
        try (pinned) {
            lock.close();
        }
    }

    private static Path locate(PinnedPath directory, Mount mount) throws IOException {
        return Path.of(mount.root()).resolve(Path.of(mount.target()).relativize(directory.realName()));
    }

    private static DataDirectory claim(
            Path path, HostFilesystem filesystem, PinnedPath pinned, Path location, @Nullable KnownDisk known)
            throws IOException {
        Closeable lock = () -> {};
        try {
            var disk = new LinuxDisk(pinned.path(), path);
            lock = disk.lock(LOCK);
            filesystem.requireCalls(disk, LOCK);
            var identity = new KnownDisk(path.toString(), identify(path, pinned.path(), known), location.toString());
            return new DataDirectory(identity, filesystem, pinned, disk, lock);
        } catch (IOException failure) {
            try (pinned) {
                lock.close();
            }
            throw failure;
        }
    }

    /// A damaged ID is put back from memory. Were that wrong, each store would still be checked against its own ID.
    private static String identify(Path path, Path through, @Nullable KnownDisk known) throws IOException {
        Optional<String> stored = storedId(through);
        if (stored.filter(ID.asMatchPredicate()).isPresent()) {
            return stored.get();
        }
        if (stored.isPresent() && known == null) {
            throw new IOException(path.resolve(ID_FILE)
                    + " is damaged. Nothing was changed. Write back the ID that its Volumes show for this disk");
        }
        String id = stored.isPresent() && known != null
                ? known.id()
                : UUID.randomUUID().toString();
        SmallFiles.replace(through.resolve(ID_FILE), id + "\n");
        return id;
    }
}
