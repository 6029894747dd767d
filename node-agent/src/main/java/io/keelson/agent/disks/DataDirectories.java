package io.keelson.agent.disks;

import io.keelson.engine.node.NodeDisks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.SequencedMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/// All of an agent's data directories, each under a watch of its own. No method waits for a disk for long.
public final class DataDirectories {
    private static final Duration FIRST_LOOK_TIMEOUT = Duration.ofSeconds(3);

    private final DiskMemory memory;
    private final List<DirectoryWatch> watches;

    /// @param tagsByDirectory the first directory is the home, which also holds the key
    /// @param memoryFile is on none of the disks
    public record Settings(
            SequencedMap<Path, List<String>> tagsByDirectory,
            Reserve reserve,
            @Nullable Path kubeletDirectory,
            Path memoryFile) {}

    /// Is given a path to the first directory whenever that is fit to be written.
    public interface HomeKeeper {
        /// @param published this run has written its StorageNode
        void keepIn(Path directory, boolean published);
    }

    public DataDirectories(Settings settings, Executor loop, NodeDisks disks, HomeKeeper homeKeeper)
            throws IOException {
        this.memory = new DiskMemory(settings.memoryFile);
        Object kubeletDevice =
                settings.kubeletDirectory == null ? null : Files.getAttribute(settings.kubeletDirectory, "unix:dev");
        Path home = settings.tagsByDirectory.sequencedKeySet().getFirst();
        this.watches = settings.tagsByDirectory.entrySet().stream()
                .map(entry -> new DirectoryWatch(
                        new DirectoryWatch.Directory(entry.getKey(), entry.getValue(), settings.reserve, kubeletDevice),
                        memory,
                        loop,
                        disks,
                        entry.getKey().equals(home) ? homeKeeper : (_, _) -> {}))
                .toList();
    }

    public void start() {
        watches.forEach(DirectoryWatch::start);
    }

    public void stop() {
        watches.forEach(DirectoryWatch::stop);
    }

    /// Says that the files in the first directory are out of date.
    public void homeChanged() {
        watches.getFirst().lookNow();
    }

    /// Takes what the StorageNode said before this run wrote to it, and waits a moment for what comes of that.
    public void recall(List<KnownDisk> published) {
        memory.recall(published);
        watches.forEach(DirectoryWatch::lookNow);
        long deadline = System.nanoTime() + FIRST_LOOK_TIMEOUT.toNanos();
        try {
            for (DirectoryWatch watch : watches) {
                if (!watch.awaitFirstLook(deadline - System.nanoTime())) {
                    return;
                }
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    public List<DiskReport> reports() {
        return watches.stream().map(DirectoryWatch::report).toList();
    }
}
