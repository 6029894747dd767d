package io.keelson.agent.disks;

import io.keelson.engine.node.NodeDisks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// All of an agent's data directories, each under a watch of its own. No method waits for a disk for long.
public final class DataDirectories {
    private static final Duration FIRST_LOOK_PATIENCE = Duration.ofSeconds(3);

    private final Settings settings;
    private final Executor loop;
    private final NodeDisks disks;
    private final HomeKeeper homeKeeper;
    private final DiskMemory memory;
    private final List<DirectoryWatch> watches;
    private final @Nullable Object kubeletDevice;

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
        this.settings = settings;
        this.loop = loop;
        this.disks = disks;
        this.homeKeeper = homeKeeper;
        this.memory = new DiskMemory(settings.memoryFile);
        this.kubeletDevice =
                settings.kubeletDirectory == null ? null : Files.getAttribute(settings.kubeletDirectory, "unix:dev");
        this.watches = settings.tagsByDirectory.entrySet().stream()
                .map(directory -> new DirectoryWatch(directory.getKey(), directory.getValue(), this))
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
        long deadline = System.nanoTime() + FIRST_LOOK_PATIENCE.toNanos();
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

    DiskMemory memory() {
        return memory;
    }

    long reserveBytes(long capacityBytes, Object device) {
        return settings.reserve.bytesOf(capacityBytes, device.equals(kubeletDevice));
    }

    /// Runs `take` unless another directory holds a disk with this ID, and returns whether it did.
    synchronized boolean reserveId(String id, Runnable take) {
        boolean free = holderOf(id).isEmpty();
        if (free) {
            take.run();
        }
        return free;
    }

    Optional<Path> holderOf(String id) {
        return watches.stream()
                .filter(watch -> watch.holds(id))
                .map(DirectoryWatch::path)
                .findFirst();
    }

    void keepHomeFiles(DirectoryWatch watch, Path through) {
        if (watch.equals(watches.getFirst())) {
            homeKeeper.keepIn(through, memory.isRecalled());
        }
    }

    void tell(Consumer<NodeDisks> news) {
        loop.execute(() -> news.accept(disks));
    }

    <T> T ask(Function<NodeDisks, T> question) {
        return CompletableFuture.supplyAsync(() -> question.apply(disks), loop).join();
    }
}
