package io.keelson.devtools.cluster;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/// The directory that holds a local cluster's state.
public record Home(Path path) {
    public static final String ETCD = "etcd";
    public static final String API_SERVER = "apiserver";
    public static final String OPERATOR = "operator";
    public static final List<String> NODES = List.of("node-1", "node-2", "node-3", "node-4");
    public static final List<String> PROCESSES =
            Stream.concat(Stream.of(ETCD, API_SERVER, OPERATOR), NODES.stream()).toList();
    public static final List<String> KEELSON = PROCESSES.subList(PROCESSES.indexOf(OPERATOR), PROCESSES.size());
    private static final String MARKER = "keelson-home";
    private static final List<String> ENTRIES = Stream.concat(
                    PROCESSES.stream(), Stream.of("env", "bin", "builds", "plugin", "credentials", "ports", MARKER))
            .toList();

    public Home {
        path = path.toAbsolutePath().normalize();
        if (path.toString().contains(":")) {
            throw new Failure("KEELSON_HOME cannot contain a colon, which would split KUBECONFIG and PATH: " + path);
        }
    }

    public boolean exists() {
        return Files.exists(path.resolve(MARKER));
    }

    /// Claims the directory, unless that would put somebody's files in the way of `delete`.
    void create() {
        if (exists()) {
            return;
        }
        for (String entry : ENTRIES) {
            if (Files.exists(path.resolve(entry), NOFOLLOW_LINKS)) {
                throw new Failure("%s is no Keelson cluster, but holds \"%s\". Set KEELSON_HOME to a new directory."
                        .formatted(path, entry));
            }
        }
        requireDurable();
        Folders.write(path.resolve(MARKER), UUID.randomUUID().toString().substring(0, 8) + "\n");
    }

    /// The agents would refuse their directories, and every volume would wait for a disk.
    private void requireDurable() {
        String mount = Command.of(
                        "findmnt", "--noheadings", "--output", "FSTYPE,OPTIONS", "--target", Folders.create(path))
                .attempt()
                .output()
                .strip();
        if (mount.matches("(tmpfs|ramfs) .*|overlay .*\\bvolatile\\b.*")) {
            throw new Failure(("%s is on %s, where nothing is durable, so agents refuse it. Set KEELSON_HOME to a"
                            + " directory on a disk. The tests need the source tree and /var/tmp on one.")
                    .formatted(path, mount.split(" ", -1)[0]));
        }
    }

    /// Removes what the cluster made, and the directory too if that empties it.
    void delete() {
        ENTRIES.forEach(entry -> Folders.delete(path.resolve(entry)));
        if (Folders.list(path).isEmpty()) {
            Folders.delete(path);
        }
    }

    public Daemon daemon(String name) {
        return new Daemon(path.resolve(name));
    }

    public Path data(String name) {
        return path.resolve(name).resolve("data");
    }

    public Path environmentFile() {
        return path.resolve("env");
    }

    Path credentials() {
        return path.resolve("credentials");
    }

    Path builds() {
        return path.resolve("builds");
    }

    /// A port stays the same while the cluster runs, since other processes remember it.
    public int port(String name) {
        Path file = path.resolve("ports").resolve(name);
        return Folders.read(file).map(Integer::parseInt).orElseGet(() -> {
            int port = Ports.pick();
            Folders.write(file, port + "\n");
            return port;
        });
    }

    /// Where the operator or an agent serves metrics, as HOST:PORT.
    public String metricsAddress(String name) {
        return Ports.LOOPBACK + ":" + metricsPort(name);
    }

    public int metricsPort(String name) {
        return port(name + "-metrics");
    }

    /// Only for a cluster that is down.
    void forgetTakenPorts() {
        for (Path file : Folders.list(path.resolve("ports"))) {
            if (!Ports.isFree(port(String.valueOf(file.getFileName())))) {
                Folders.delete(file);
            }
        }
    }

    /// Sockets live outside the home, because a socket's path has at most 107 bytes and a home's may have any length.
    Path sockets() {
        String id = Folders.read(path.resolve(MARKER)).orElseThrow();
        Path directory = Folders.create(Path.of("/tmp", "keelson-" + id));
        boolean isPrivate = Folders.unchecked(
                () -> Files.getOwner(directory, NOFOLLOW_LINKS).equals(Files.getOwner(path.resolve(MARKER)))
                        && Files.getPosixFilePermissions(directory, NOFOLLOW_LINKS)
                                .equals(PosixFilePermissions.fromString("rwx------")));
        if (!isPrivate) {
            throw new Failure(directory + " is not private to this user. Remove it, then try again.");
        }
        return directory;
    }

    void writeEnvironment(Path kubeconfig) {
        Path bin = Folders.create(path.resolve("bin"));
        for (String tool : List.of("kubectl", "helm")) {
            Path program = Folders.unchecked(() -> Command.locate(tool).toRealPath());
            Folders.delete(bin.resolve(tool));
            Folders.unchecked(() -> Files.createSymbolicLink(bin.resolve(tool), program));
        }
        Folders.write(
                environmentFile(),
                "export KUBECONFIG=%s%nexport PATH=%s:\"$PATH\"%n".formatted(quote(kubeconfig), quote(bin)));
    }

    /// The text as one word of a shell command.
    public static String quote(Object text) {
        String word = text.toString();
        return word.matches("[\\w./-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
