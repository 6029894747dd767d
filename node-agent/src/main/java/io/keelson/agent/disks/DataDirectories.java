package io.keelson.agent.disks;

import io.keelson.engine.node.NodeDisks;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/// All of an agent's data directories, each under a watch of its own. No method waits for a disk for long.
public final class DataDirectories {
    private static final Duration FIRST_CHECK_TIMEOUT = Duration.ofSeconds(3);

    private final DiskMemory memory;
    private final List<DirectoryWatch> watches = new ArrayList<>();

    /// @param kubeletDevice that of the kubelet's directory, whose filesystem keeps a larger reserve
    public record Directory(
            Path path,
            List<String> tags,
            Reserve reserve,
            @Nullable Object kubeletDevice) {}

    /// Is given a path to the first directory whenever that is fit to be written.
    public interface HomeKeeper {
        /// @param published this run has written its StorageNode
        void keepIn(Path directory, boolean published);
    }

    /// @param directories the first is the home, which also holds the key
    /// @param memoryFile is on none of the disks
    public DataDirectories(
            List<Directory> directories, Path memoryFile, Executor loop, NodeDisks disks, HomeKeeper homeKeeper) {
        memory = new DiskMemory(memoryFile);
        for (Directory directory : directories) {
            watches.add(
                    new DirectoryWatch(directory, memory, loop, disks, watches.isEmpty() ? homeKeeper : (_, _) -> {}));
        }
    }

    public void start() {
        watches.forEach(DirectoryWatch::start);
    }

    public void stop() {
        watches.forEach(DirectoryWatch::stop);
    }

    /// Says that the files in the first directory are out of date.
    public void homeChanged() {
        watches.getFirst().checkNow();
    }

    /// Takes what the StorageNode said before this run wrote to it, and waits a moment for what comes of that.
    public void recall(List<KnownDisk> published) {
        memory.recall(published);
        watches.forEach(DirectoryWatch::checkNow);
        long deadline = System.nanoTime() + FIRST_CHECK_TIMEOUT.toNanos();
        try {
            for (DirectoryWatch watch : watches) {
                if (!watch.awaitFirstCheck(deadline - System.nanoTime())) {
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
