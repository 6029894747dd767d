package io.keelson.devtools.bench.measure;

import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.Folders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;

/// The files and processes of a run or a part of one, which are all removed when it ends, by Ctrl-C too.
public final class Workspace implements AutoCloseable {
    private static final long MARGIN_BYTES = 1L << 30;

    private final Deque<Runnable> cleanups = new ArrayDeque<>();
    private final Path scratch;
    private int children;
    private boolean closed;

    private Workspace(Path scratch) {
        this.scratch = scratch;
    }

    public static Workspace under(Path parent) {
        Path real =
                Folders.unchecked(() -> Files.createTempDirectory(Folders.create(parent.toAbsolutePath()), "bench"));
        Path links = Folders.unchecked(() -> Files.createTempDirectory(Path.of("/tmp"), "keelson-bench"));
        var workspace = new Workspace(Folders.unchecked(() -> Files.createSymbolicLink(links.resolve("run"), real)));
        workspace.onClose(() -> Folders.delete(real));
        workspace.onClose(() -> Folders.delete(links));
        Runtime.getRuntime().addShutdownHook(new Thread(workspace::close));
        return workspace;
    }

    /// A workspace inside this one, which can be closed earlier.
    public Workspace child() {
        var child = new Workspace(Folders.create(scratch.resolve(Integer.toString(++children))));
        child.onClose(() -> Folders.delete(child.scratch));
        onClose(child::close);
        return child;
    }

    public void requireFree(long bytes, String user) {
        long free = scratch.toFile().getUsableSpace();
        if (free < bytes + MARGIN_BYTES) {
            throw new Failure(
                    "%s needs %d GiB, and %d are free. Make room, or give another --directory or a smaller size."
                            .formatted(user, Math.ceilDiv(bytes + MARGIN_BYTES, 1L << 30), free >> 30));
        }
    }

    /// On the disk that is measured, under a name that is short and plain enough for sockets and the peers' options.
    public Path scratch() {
        return scratch;
    }

    /// The run goes on for a moment after Ctrl-C, and must start nothing that would then stay.
    public synchronized void onClose(Runnable cleanup) {
        if (closed) {
            cleanup.run();
            throw new Failure("The benchmark is ending.");
        }
        cleanups.push(cleanup);
    }

    public synchronized Daemon start(Path directory, Command command) {
        var daemon = new Daemon(directory);
        onClose(daemon::kill);
        daemon.start(command);
        return daemon;
    }

    /// Writes out what the last job left in the page cache, so that the next does not pay for it.
    public void sync() {
        Command.of("sync", "--file-system", scratch).run();
    }

    /// A file with every block written, so that no job pays for the filesystem's allocation.
    public static void writeOut(Path file, long mebibytes) {
        Command.of("dd", "if=/dev/zero", "of=" + file, "bs=4M", "count=" + mebibytes / 4)
                .with("oflag=direct", "conv=fsync")
                .run();
    }

    @Override
    public synchronized void close() {
        closed = true;
        while (!cleanups.isEmpty()) {
            try {
                cleanups.pop().run();
            } catch (RuntimeException failure) {
                System.err.println("Could not clean up in " + scratch + ": " + failure);
            }
        }
    }
}
