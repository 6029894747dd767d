package io.keelson.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.agent.host.Disk;
import io.keelson.agent.linux.LinuxDisk;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.regex.Pattern;

/// A directory of stores that this agent alone has open.
///
/// @param id made when the directory is first used, so a wiped directory is a new disk
record DataDirectory(String id, Path path, LinuxDisk disk, Closeable lock) implements Closeable {
    private static final Pattern ID = Pattern.compile("[a-z0-9-]{1,64}");

    static DataDirectory open(Path directory) throws IOException {
        Path path = directory.toAbsolutePath().normalize();
        var disk = new LinuxDisk(path);
        Closeable lock;
        try {
            lock = disk.lock("agent.lock");
        } catch (Disk.LockRefusedException refusal) {
            throw new StartupException(
                    "Cannot start: %s. Nothing was changed. Each --data-dir must be given once, to one agent, and be on a filesystem that can lock."
                            .formatted(refusal.getMessage()));
        }
        try {
            return new DataDirectory(identify(path.resolve("disk-id")), path, disk, lock);
        } catch (IOException failure) {
            lock.close();
            throw failure;
        }
    }

    private static String identify(Path file) throws IOException {
        if (Files.notExists(file)) {
            SmallFiles.replace(file, UUID.randomUUID() + "\n");
        }
        String id = new String(Files.readAllBytes(file), UTF_8).strip();
        if (!ID.matcher(id).matches()) {
            throw new StartupException(
                    "%s is damaged. Nothing was changed. Write back the ID that the StorageNode shows for this directory."
                            .formatted(file));
        }
        return id;
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
