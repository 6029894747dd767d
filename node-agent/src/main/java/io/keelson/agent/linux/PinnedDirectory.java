package io.keelson.agent.linux;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/// An open directory. A path through it stays on its filesystem, whatever is mounted or unmounted at its name.
public final class PinnedDirectory implements Closeable {
    private static final String MOUNT_ID = "mnt_id:";

    private final Descriptor descriptor;

    public PinnedDirectory(Path directory) throws IOException {
        descriptor = Descriptor.openReadOnly(directory + "/.");
    }

    /// Valid until the directory is closed.
    public Path path() {
        return Path.of("/proc/self/fd/" + descriptor.number());
    }

    /// Its present name, with no symbolic link in it.
    public Path realName() throws IOException {
        return Files.readSymbolicLink(path());
    }

    /// The first field of its line in the mount table.
    public String mountId() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/fdinfo/" + descriptor.number())).stream()
                .filter(line -> line.startsWith(MOUNT_ID))
                .map(line -> line.substring(MOUNT_ID.length()).strip())
                .findFirst()
                .orElseThrow(() -> new IOException("the kernel does not tell a directory's mount"));
    }

    @Override
    public void close() throws IOException {
        descriptor.close();
    }
}
