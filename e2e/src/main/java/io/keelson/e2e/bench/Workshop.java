package io.keelson.e2e.bench;

import io.keelson.e2e.system.Command;
import io.keelson.e2e.system.Daemon;
import io.keelson.e2e.system.Folders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/// The files and processes of one run, which are all removed when it ends, by Ctrl-C too.
final class Workshop implements AutoCloseable {
    private final Deque<Runnable> cleanups = new ConcurrentLinkedDeque<>();
    private final Path scratch;

    Workshop(Path parent) {
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
        Path real =
                Folders.unchecked(() -> Files.createTempDirectory(Folders.create(parent.toAbsolutePath()), "bench"));
        onClose(() -> Folders.delete(real));
        Path links = Folders.unchecked(() -> Files.createTempDirectory(Path.of("/tmp"), "keelson-bench"));
        onClose(() -> Folders.delete(links));
        scratch = Folders.unchecked(() -> Files.createSymbolicLink(links.resolve("run"), real));
    }

    /// On the disk that is measured, under a name that is short and plain enough for sockets and the peers' options.
    Path scratch() {
        return scratch;
    }

    void onClose(Runnable cleanup) {
        cleanups.push(cleanup);
    }

    Daemon start(Path directory, Command command) {
        var daemon = new Daemon(directory);
        onClose(daemon::kill);
        daemon.start(command);
        return daemon;
    }

    /// Writes out what the last job left in the page cache, so that the next does not pay for it.
    void sync() {
        Command.of("sync", "--file-system", scratch).run();
    }

    /// A file with every block written, so that no job pays for the filesystem's allocation.
    static void writeOut(Path file, int mebibytes) {
        Command.of("dd", "if=/dev/zero", "of=" + file, "bs=4M", "count=" + mebibytes / 4)
                .with("oflag=direct", "conv=fsync")
                .run();
    }

    @Override
    public synchronized void close() {
        while (!cleanups.isEmpty()) {
            cleanups.pop().run();
        }
    }
}
