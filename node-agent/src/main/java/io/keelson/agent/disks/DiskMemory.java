package io.keelson.agent.disks;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Which disk belongs in each data directory, and where each is in use. A directory whose mount is missing cannot say
/// what belongs in it. The StorageNode does, and a file beside the sockets spares a restarted agent the wait for that.
final class DiskMemory {
    private static final Logger LOG = LoggerFactory.getLogger(DiskMemory.class);
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Path file;
    private final Map<String, KnownDisk> known = new ConcurrentHashMap<>();
    /// By disk ID.
    private final Map<String, Path> inUse = new ConcurrentHashMap<>();
    private final CountDownLatch recalled = new CountDownLatch(1);

    DiskMemory(Path file) {
        this.file = file;
        try {
            if (Files.exists(file)) {
                learn(List.of(JSON.readValue(file.toFile(), KnownDisk[].class)));
            }
        } catch (IOException failure) {
            LOG.warn("Cannot read {}; the StorageNode will say which disks belong here", file, failure);
        }
    }

    /// Takes what the StorageNode says. Whatever is known already is later.
    void recall(List<KnownDisk> published) {
        learn(published);
        recalled.countDown();
    }

    /// Returns whether all that was ever recorded of the directory is at hand.
    boolean await(Path directory, Duration timeout) throws InterruptedException {
        return of(directory).isPresent() || recalled.await(timeout.toNanos(), TimeUnit.NANOSECONDS);
    }

    boolean isRecalled() {
        return recalled.getCount() == 0;
    }

    Optional<KnownDisk> of(Path directory) {
        return Optional.ofNullable(known.get(directory.toString()));
    }

    synchronized void remember(KnownDisk disk) {
        known.put(disk.directory(), disk);
        try {
            SmallFiles.replace(file, JSON.writeValueAsString(known.values()));
        } catch (IOException failure) {
            LOG.warn("Cannot write {}: {}", file, failure.getMessage());
        }
    }

    /// Returns false if another directory has a disk with this ID in use.
    boolean tryUse(String id, Path directory) {
        return inUse.putIfAbsent(id, directory) == null;
    }

    void stopUsing(Path directory) {
        inUse.values().remove(directory);
    }

    Optional<Path> holderOf(String id) {
        return Optional.ofNullable(inUse.get(id));
    }

    private void learn(List<KnownDisk> disks) {
        disks.forEach(disk -> known.putIfAbsent(disk.directory(), disk));
    }
}
