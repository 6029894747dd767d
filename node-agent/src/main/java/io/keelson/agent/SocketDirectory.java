package io.keelson.agent;

import static io.keelson.agent.linux.ListeningSocket.MAX_UNIX_PATH_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.keelson.agent.linux.LinuxDisk;
import io.keelson.engine.host.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.UUID;

/// Where this node's NBD sockets are: a directory that only the agent's user can open, at the same path after a
/// restart. It is made inside the one that the user names, whose permissions are not ours to change.
record SocketDirectory(Path path, Closeable lock) implements Closeable {
    private static final String SUFFIX = ".sock";

    /// Room for the longest attachment ID that the operator makes.
    private static final String LONGEST_ID = "x".repeat(32);

    static SocketDirectory open(Path parent, String node) throws IOException {
        String name = UUID.nameUUIDFromBytes(node.getBytes(UTF_8)).toString().substring(0, 8);
        Path path = parent.toAbsolutePath().normalize().resolve(name);
        int excess = path.resolve(LONGEST_ID + SUFFIX).toString().getBytes(UTF_8).length - MAX_UNIX_PATH_BYTES;
        if (excess > 0) {
            throw new StartupException(
                    "--socket-dir %s is %d bytes too long: the path of a unix socket has at most %d. Choose a shorter one, such as /run/keelson."
                            .formatted(parent, excess, MAX_UNIX_PATH_BYTES));
        }
        var directory = new SocketDirectory(path, claim(path));
        try (var stale = Files.newDirectoryStream(path, "*" + SUFFIX)) {
            for (Path socket : stale) {
                Files.delete(socket);
            }
        }
        return directory;
    }

    private static Closeable claim(Path path) throws IOException {
        Files.createDirectories(path);
        Object user = Files.getAttribute(Path.of("/proc/self"), "unix:uid");
        if (Files.isSymbolicLink(path) || !user.equals(Files.getAttribute(path, "unix:uid", NOFOLLOW_LINKS))) {
            throw new StartupException(
                    path + " is a link or belongs to another user. Remove it, or choose another --socket-dir.");
        }
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
        try {
            return new LinuxDisk(path).lock("agent.lock");
        } catch (Disk.LockRefusedException _) {
            throw new StartupException("Another agent with this node's name is using " + path
                    + ". Stop it, or choose another --socket-dir.");
        }
    }

    Path socket(String attachmentId) {
        return path.resolve(attachmentId + SUFFIX);
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
