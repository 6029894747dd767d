package io.keelson.agent.linux;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/// An open directory or file. A path through it stays on its filesystem, whatever is mounted or unmounted at its name.
public record PinnedPath(Descriptor descriptor) implements Closeable {
    private static final String MOUNT_ID = "mnt_id:";

    public static PinnedPath ofDirectory(Path directory) throws IOException {
        return new PinnedPath(Descriptor.openReadOnly(directory + "/."));
    }

    /// What another process finds at a path, through its own mounts and links. The file itself is not opened.
    public static PinnedPath seenBy(long process, Path path) throws IOException {
        try (Descriptor root = Descriptor.openReadOnly("/proc/" + process + "/root")) {
            return new PinnedPath(root.resolveAsRoot(path.toString()));
        }
    }

    /// Whether this process finds the same file at `own`.
    public boolean isAt(Path own) throws IOException {
        return Files.exists(own) && Files.isSameFile(path(), own);
    }

    /// Valid until this is closed.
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
