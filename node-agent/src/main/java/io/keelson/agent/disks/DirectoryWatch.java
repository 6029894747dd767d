package io.keelson.agent.disks;

import io.keelson.agent.disks.DataDirectories.Directory;
import io.keelson.agent.disks.DataDirectories.HomeKeeper;
import io.keelson.agent.disks.DiskReport.Space;
import io.keelson.agent.disks.DiskReport.State;
import io.keelson.engine.host.Disk;
import io.keelson.engine.node.NodeDisks;
import io.keelson.engine.store.DiskStores;
import io.keelson.engine.store.NodeDisk;
import io.keelson.engine.store.disk.DiskLimits;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Looks after one data directory on a thread of its own, so that a disk that hangs holds up nothing else. It adopts
/// the disk that it finds there, lets go of one that has failed or gone, and measures it.
final class DirectoryWatch {
    private static final Logger LOG = LoggerFactory.getLogger(DirectoryWatch.class);
    private static final Duration PERIOD = Duration.ofSeconds(2);
    private static final Duration HUNG_AFTER = Duration.ofSeconds(12);
    private static final String HANGS = "the disk does not answer. Check the kernel's log on that node";
    private static final String UNRECALLED =
            "it is empty, and only the API server can say whether a mount is missing there";

    private final Path path;
    private final Directory configured;
    private final DiskMemory memory;
    private final Executor loop;
    private final NodeDisks disks;
    private final HomeKeeper homeKeeper;
    private final Semaphore wake = new Semaphore(0);
    private final CountDownLatch checked = new CountDownLatch(1);
    private UsedSpace used = new UsedSpace();
    private @Nullable DataDirectory open;
    private volatile Finding latest =
            new Finding(State.STARTING, "the disk has not answered yet", Space.unmeasured(NodeDisk.Usage.NONE));
    private volatile long checkedNanos = System.nanoTime();
    private volatile boolean stopped;

    /// False while the disk is in use with no record to check it against, since the API server is away (A7).
    private boolean confirmed;

    private record Finding(State state, String cause, Space space) {}

    /// @param disks only for use on `loop`
    DirectoryWatch(Directory configured, DiskMemory memory, Executor loop, NodeDisks disks, HomeKeeper homeKeeper) {
        this.path = configured.path();
        this.configured = configured;
        this.memory = memory;
        this.loop = loop;
        this.disks = disks;
        this.homeKeeper = homeKeeper;
    }

    void start() {
        Thread.ofPlatform().name("disk-watch").daemon().start(this::run);
    }

    void checkNow() {
        wake.release();
    }

    void stop() {
        stopped = true;
        checkNow();
    }

    boolean awaitFirstCheck(long nanos) throws InterruptedException {
        return checked.await(nanos, TimeUnit.NANOSECONDS);
    }

    /// Never waits for the disk. It always names the disk that belongs here, so that the StorageNode never forgets.
    DiskReport report() {
        Finding last = latest;
        if (System.nanoTime() - checkedNanos > HUNG_AFTER.toNanos()) {
            last = new Finding(State.HUNG, HANGS, last.space);
        }
        KnownDisk known = memory.of(path).orElse(null);
        return new DiskReport(path.toString(), configured.tags(), known, last.state, last.cause, last.space);
    }

    private void run() {
        try {
            while (!stopped) {
                check();
                checkedNanos = System.nanoTime();
                if (latest.state == State.STARTING) {
                    continue; // It has waited for the API server, and does so again.
                }
                checked.countDown();
                if (wake.tryAcquire(PERIOD.toNanos(), TimeUnit.NANOSECONDS)) {
                    wake.drainPermits();
                }
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private void check() throws InterruptedException {
        try {
            DataDirectory current = open;
            if (current != null) {
                current.check();
            } else if (memory.await(path, PERIOD)
                    || DataDirectory.storedId(path).isPresent()) {
                current = adopt();
            } else {
                takeOutOfUse(State.STARTING, UNRECALLED);
                return;
            }
            if (!confirmed && memory.await(path, Duration.ZERO)) {
                current.confirm(memory.of(path).orElse(null));
                memory.remember(current.identity());
                confirmed = true;
            }
            latest = measure(current);
            homeKeeper.keepIn(current.pinned().path(), memory.isRecalled());
        } catch (DataDirectory.MissingMountException missing) {
            takeOutOfUse(State.MISSING, whereItsDiskIs().orElse(String.valueOf(missing.getMessage())));
        } catch (IOException failure) {
            if (open != null) {
                checkNow(); // Whatever is there now may be of use.
            }
            boolean onlyAPath = failure instanceof FileSystemException named && named.getReason() == null;
            takeOutOfUse(State.FAILED, onlyAPath ? failure.toString() : String.valueOf(failure.getMessage()));
        }
    }

    /// The directory stays out of use, since it still lies beneath a mount point.
    private Optional<String> whereItsDiskIs() {
        return memory.of(path)
                .flatMap(known -> memory.holderOf(known.id()))
                .map(other -> "its disk is now in use at " + other
                        + ". Take this directory out of the agent's data directories, or mount a new disk here");
    }

    private DataDirectory adopt() throws IOException {
        DataDirectory found = DataDirectory.open(path, memory.of(path).orElse(null));
        String id = found.identity().id();
        if (!memory.tryUse(id, path)) {
            found.close();
            throw new IOException("another data directory has the same disk ID, so one is a copy of the other");
        }
        open = found;
        confirmed = false;
        used = new UsedSpace();
        LOG.atInfo().addKeyValue("directory", path).addKeyValue("disk", id).log("The disk is in use");
        DiskLimits limits = limits(found);
        loop.execute(() -> disks.arrived(path.toString(), id, found.disk(), limits, () -> closeLater(found)));
        return found;
    }

    /// The last close of a filesystem that was unmounted lazily shuts it down, which may take long.
    private static void closeLater(DataDirectory directory) {
        Thread.ofPlatform().name("disk-release").daemon().start(() -> {
            try {
                directory.close();
            } catch (IOException failure) {
                LOG.atWarn()
                        .addKeyValue("directory", directory.identity().directory())
                        .log("Cannot close the data directory: {}", failure.getMessage());
            }
        });
    }

    private void takeOutOfUse(State state, String cause) {
        open = null;
        memory.stopUsing(path);
        if (!cause.equals(latest.cause)) {
            (state == State.STARTING ? LOG.atInfo() : LOG.atError())
                    .addKeyValue("directory", path)
                    .log("The data directory is out of use: {}", cause);
        }
        String id = memory.of(path).map(KnownDisk::id).orElse(null);
        loop.execute(() -> disks.away(path.toString(), id, cause));
        boolean inUseElsewhere = id != null && memory.holderOf(id).isPresent();
        NodeDisk.Usage usage =
                inUseElsewhere ? NodeDisk.Usage.NONE : status(null).usage();
        latest = new Finding(state, cause, Space.unmeasured(usage));
    }

    private Finding measure(DataDirectory directory) throws IOException {
        DiskLimits limits = limits(directory);
        long freeBytes = directory.disk().freeBytes();
        NodeDisks.Status status = status(limits);
        var space = new Space(
                directory.filesystem().withCapacity(limits.capacityBytes()),
                limits.capacityBytes(),
                freeBytes,
                limits.reserveBytes(),
                used.measure(directory.disk(), freeBytes),
                status.usage());
        if (status.hung()) {
            return new Finding(State.HUNG, HANGS, space);
        }
        if (status.failure() != null) {
            return new Finding(State.FAILED, status.failure(), space);
        }
        return new Finding(status.full() || freeBytes < limits.reserveBytes() ? State.FULL : State.READY, "", space);
    }

    private NodeDisks.Status status(@Nullable DiskLimits limits) {
        return CompletableFuture.supplyAsync(() -> disks.look(path.toString(), limits), loop)
                .join();
    }

    private DiskLimits limits(DataDirectory directory) throws IOException {
        long capacityBytes = directory.disk().capacityBytes();
        if (capacityBytes == 0) {
            throw new IOException("its filesystem does not tell its size");
        }
        Object device = Files.getAttribute(directory.pinned().path(), "unix:dev");
        return DiskLimits.of(
                capacityBytes, configured.reserve().bytesOf(capacityBytes, device.equals(configured.kubeletDevice())));
    }

    /// What a disk's stores take up. Counting visits every file, so it is done only when the free space has moved, and
    /// for a small share of the time.
    private static final class UsedSpace {
        private static final int REST_FACTOR = 200;

        private long usedBytes;
        private long freeWhenCounted = -1;
        private long dueNanos = System.nanoTime();

        long measure(Disk disk, long freeBytes) throws IOException {
            long start = System.nanoTime();
            if (freeBytes != freeWhenCounted && start - dueNanos >= 0) {
                usedBytes = disk.usedBytes(DiskStores.STORES);
                freeWhenCounted = freeBytes;
                dueNanos = start + Math.min(REST_FACTOR * (System.nanoTime() - start), 60_000_000_000L);
            }
            return usedBytes;
        }
    }
}
