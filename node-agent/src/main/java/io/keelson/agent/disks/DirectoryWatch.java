package io.keelson.agent.disks;

import io.keelson.agent.disks.DiskReport.State;
import io.keelson.engine.node.NodeDisks;
import io.keelson.engine.store.NodeDisk;
import io.keelson.engine.store.disk.DiskLimits;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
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
    private final List<String> tags;
    private final DataDirectories all;
    private final Semaphore wake = new Semaphore(0);
    private final CountDownLatch looked = new CountDownLatch(1);
    private final UsedSpace used = new UsedSpace();
    private volatile @Nullable DataDirectory open;
    private volatile DiskReport report;
    private volatile long lookedNanos = System.nanoTime();
    private volatile boolean stopped;

    /// False while the disk is in use with no record to check it against, since the API server is away (A7).
    private boolean confirmed;

    DirectoryWatch(Path path, List<String> tags, DataDirectories all) {
        this.path = path;
        this.tags = tags;
        this.all = all;
        this.report = unusable(State.STARTING, "the disk has not answered yet", NodeDisk.Usage.NONE);
    }

    void start() {
        Thread.ofPlatform().name("disk-watch").daemon().start(this::run);
    }

    void lookNow() {
        wake.release();
    }

    void stop() {
        stopped = true;
        lookNow();
    }

    boolean awaitFirstLook(long nanos) throws InterruptedException {
        return looked.await(nanos, TimeUnit.NANOSECONDS);
    }

    /// Never waits for the disk. It always names the disk that belongs here, so that the StorageNode never forgets.
    DiskReport report() {
        DiskReport last = report;
        var latest = new DiskReport(
                last.directory(), tags, all.memory().of(path).orElse(null), last.state(), last.cause(), last.space());
        return System.nanoTime() - lookedNanos > HUNG_AFTER.toNanos() ? latest.in(State.HUNG, HANGS) : latest;
    }

    Path path() {
        return path;
    }

    boolean holds(String id) {
        DataDirectory current = open;
        return current != null && current.identity().id().equals(id);
    }

    private void run() {
        try {
            while (!stopped) {
                look();
                lookedNanos = System.nanoTime();
                if (report.state() == State.STARTING) {
                    continue; // It has waited for the API server, and does so again.
                }
                looked.countDown();
                if (wake.tryAcquire(PERIOD.toNanos(), TimeUnit.NANOSECONDS)) {
                    wake.drainPermits();
                }
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private void look() throws InterruptedException {
        try {
            DataDirectory current = open;
            if (current != null) {
                current.check();
            } else if (all.memory().await(path, PERIOD)
                    || DataDirectory.storedId(path).isPresent()) {
                current = adopt();
            } else {
                letGo(State.STARTING, UNRECALLED);
                return;
            }
            if (!confirmed && all.memory().await(path, Duration.ZERO)) {
                current.confirm(all.memory().of(path).orElse(null));
                all.memory().remember(current.identity());
                confirmed = true;
            }
            report = measure(current);
            all.keepHomeFiles(this, current.pinned().path());
        } catch (DataDirectory.MissingMountException missing) {
            letGo(State.MISSING, whereItsDiskIs().orElse(String.valueOf(missing.getMessage())));
        } catch (IOException failure) {
            if (open != null) {
                lookNow(); // Whatever is there now may be of use.
            }
            letGo(
                    State.FAILED,
                    failure instanceof FileSystemException named && named.getReason() == null
                            ? failure.toString()
                            : String.valueOf(failure.getMessage()));
        }
    }

    /// The directory stays out of use, since it still lies beneath a mount point.
    private Optional<String> whereItsDiskIs() {
        return all.memory()
                .of(path)
                .flatMap(known -> all.holderOf(known.id()))
                .map(other -> "its disk is now in use at " + other
                        + ". Take this directory out of the agent's data directories, or mount a new disk here");
    }

    private DataDirectory adopt() throws IOException {
        DataDirectory found = DataDirectory.open(path, all.memory().of(path).orElse(null));
        String id = found.identity().id();
        if (!all.reserveId(id, () -> open = found)) {
            found.close();
            throw new IOException("another data directory has the same disk ID, so one is a copy of the other");
        }
        confirmed = false;
        used.forget();
        LOG.atInfo().addKeyValue("directory", path).addKeyValue("disk", id).log("The disk is in use");
        DiskLimits limits = limits(found);
        all.tell(disks -> disks.arrived(path.toString(), id, found.disk(), limits, () -> closeLater(found)));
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

    private void letGo(State state, String cause) {
        open = null;
        if (!cause.equals(report.cause())) {
            (state == State.STARTING ? LOG.atInfo() : LOG.atError())
                    .addKeyValue("directory", path)
                    .log("The data directory is out of use: {}", cause);
        }
        String id = all.memory().of(path).map(KnownDisk::id).orElse(null);
        all.tell(disks -> disks.away(path.toString(), id, cause));
        report = unusable(
                state,
                cause,
                id != null && all.holderOf(id).isPresent()
                        ? NodeDisk.Usage.NONE
                        : all.ask(disks -> disks.look(path.toString(), null)).usage());
    }

    private DiskReport measure(DataDirectory directory) throws IOException {
        DiskLimits limits = limits(directory);
        long freeBytes = directory.disk().freeBytes();
        NodeDisks.Status status = all.ask(disks -> disks.look(path.toString(), limits));
        var space = new DiskReport.Space(
                directory.filesystem().withCapacity(limits.capacityBytes()),
                limits.capacityBytes(),
                freeBytes,
                limits.reserveBytes(),
                used.measure(directory.disk(), freeBytes),
                status.usage());
        boolean full = status.full() || freeBytes < limits.reserveBytes();
        var usable =
                new DiskReport(path.toString(), tags, directory.identity(), full ? State.FULL : State.READY, "", space);
        if (status.hung()) {
            return usable.in(State.HUNG, HANGS);
        }
        return Optional.ofNullable(status.failure())
                .map(cause -> usable.in(State.FAILED, cause))
                .orElse(usable);
    }

    private DiskLimits limits(DataDirectory directory) throws IOException {
        long capacityBytes = directory.disk().capacityBytes();
        if (capacityBytes == 0) {
            throw new IOException("its filesystem does not tell its size");
        }
        Object device = Files.getAttribute(directory.pinned().path(), "unix:dev");
        return DiskLimits.of(capacityBytes, all.reserveBytes(capacityBytes, device));
    }

    private DiskReport unusable(State state, String cause, NodeDisk.Usage usage) {
        return new DiskReport(path.toString(), tags, null, state, cause, DiskReport.Space.unmeasured(usage));
    }
}
