package io.keelson.agent.disks;

import static java.util.Objects.requireNonNull;

import io.keelson.agent.linux.LinuxDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

public final class SmallFiles {
    private SmallFiles() {}

    /// After a power cut the file has its old text or its new one.
    public static void replace(Path file, String text) throws IOException {
        Path draft = file.resolveSibling(file.getFileName() + ".new");
        Files.writeString(draft, text);
        LinuxDisk.sync(draft);
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        LinuxDisk.sync(requireNonNull(file.toAbsolutePath().getParent()));
    }
}
