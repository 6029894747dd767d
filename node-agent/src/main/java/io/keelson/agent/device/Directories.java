package io.keelson.agent.device;

import io.keelson.agent.linux.MountCalls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/// The driver's own directories. What is in them gives access to volumes, so only this user may enter.
public final class Directories {
    private Directories() {}

    public static Path makePrivate(Path directory) throws IOException {
        return Files.setPosixFilePermissions(
                Files.createDirectories(directory), PosixFilePermissions.fromString("rwx------"));
    }

    /// A directory for files that are of no use once their process has ended.
    public static Path makeScratch(Path directory) throws IOException {
        try (var files = Files.newDirectoryStream(makePrivate(directory))) {
            for (Path file : files) {
                discard(file);
            }
        }
        return directory;
    }

    /// Deletes a file, and first detaches what is mounted on it.
    public static void discard(Path file) throws IOException {
        if (Mount.at(file).isPresent()) {
            MountCalls.detach(file);
        }
        Files.deleteIfExists(file);
    }
}
