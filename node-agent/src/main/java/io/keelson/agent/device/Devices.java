package io.keelson.agent.device;

import io.keelson.authority.AttachmentReport;
import io.keelson.authority.Authority;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Gives an attachment at most one device, keeps that connected, and fails it when the attachment ends (T1).
public final class Devices implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Devices.class);
    private static final Duration BEFORE_RETRY = Duration.ofMillis(200);
    private static final Duration AFTER_FAILURE = Duration.ofSeconds(2);
    private static final Duration BETWEEN_STALL_CHECKS = Duration.ofMillis(250);

    private final DeviceDriver driver;
    private final Duration stallLimit;
    /// By attachment ID.
    private final Map<String, ServedVolume> served = new ConcurrentHashMap<>();
    /// Changed only under this object's lock. A device that leaves never returns.
    private final Set<Device> live = ConcurrentHashMap.newKeySet();
    private final ScheduledExecutorService worker = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("devices").daemon().factory());
    /// For work that waits on a volume's I/O, which the worker must stay free to fail.
    private final ExecutorService waiters = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            10,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Thread.ofPlatform().name("device-call").daemon().factory(),
            new ThreadPoolExecutor.DiscardPolicy());

    private volatile BiConsumer<ServedVolume, Device> outgrown = (_, _) -> {};
    private volatile boolean closed;

    public interface Work {
        void run() throws IOException;
    }

    /// Adopts the devices that an earlier agent left.
    ///
    /// @param stallLimit see [#unlessStalled]
    public Devices(DeviceDriver driver, Duration stallLimit) throws IOException {
        this.driver = driver;
        this.stallLimit = stallLimit;
        List<Device> found = driver.list();
        for (Device device : found) {
            boolean superseded = found.stream()
                    .map(Device::name)
                    .anyMatch(other -> other.volumeId().equals(device.name().volumeId())
                            && other.serial() > device.name().serial());
            if (superseded) {
                driver.remove(device);
            } else {
                live.add(device);
            }
        }
    }

    /// For all work that may wait on a device.
    public Executor waiters() {
        return waiters;
    }

    /// Starts no more such work, and waits for what runs. A process cannot end while it waits on a device, so this
    /// comes before it stops serving them. Returns false if the time ran out.
    public boolean finishWaiters(Duration limit) throws InterruptedException {
        waiters.shutdown();
        return waiters.awaitTermination(limit.toMillis(), TimeUnit.MILLISECONDS);
    }

    public String driverKind() {
        return driver.kind();
    }

    /// For the loop.
    public void attached(ServedVolume volume) {
        served.put(volume.attachmentId, volume);
        volume.whenUnused(() -> reconnectAfter(BEFORE_RETRY, volume));
        reconnectAfter(Duration.ZERO, volume);
    }

    /// For the loop.
    public void attachmentChanged(AttachmentReport report) {
        ServedVolume volume = served.get(report.attachmentId());
        if (volume != null) {
            volume.servingEpoch = report.servingEpoch();
        }
    }

    /// For the loop.
    public void detached(String attachmentId) {
        served.remove(attachmentId);
        removeSoon(name -> name.attachmentId().equals(attachmentId));
    }

    /// Finds the attachments that ended while no agent ran, and the devices that their volume has outgrown. Takes any
    /// authority in any order, and does not block.
    public void authoritySeen(Authority authority) {
        Authority.Attachment current = authority.attachment();
        removeSoon(name -> name.volumeId().equals(authority.volumeId())
                && authority.epoch() > name.epoch()
                && !served.containsKey(name.attachmentId())
                && (current == null || !current.id().equals(name.attachmentId())));
        if (current != null) {
            devicesOf(current.id())
                    .forEach(device -> later(
                            Duration.ZERO,
                            () -> checkSize(device, authority.spec().sizeBytes())));
        }
    }

    private void checkSize(Device device, long sizeBytes) throws IOException {
        ServedVolume volume = served.get(device.name().attachmentId());
        if (volume != null && live.contains(device) && device.sizeBytes() < sizeBytes) {
            waiters.execute(() -> outgrown.accept(volume, device));
        }
    }

    /// The action runs on a thread of its own.
    public void whenOutgrown(BiConsumer<ServedVolume, Device> action) {
        outgrown = action;
    }

    /// Makes a device as large as its volume now is.
    public void grow(Device device, ServedVolume volume) throws IOException {
        long sizeBytes = volume.sizeBytes();
        if (device.sizeBytes() < sizeBytes) {
            driver.grow(device, sizeBytes);
        }
    }

    /// Writes out what the kernel holds in memory for an attachment, if it has a device. Does not block.
    public CompletableFuture<?> flush(String attachmentId) {
        return CompletableFuture.allOf(devicesOf(attachmentId)
                .map(device -> CompletableFuture.runAsync(
                        () -> {
                            if (!device.flush()) {
                                throw new IllegalStateException(device.path() + " was not written out");
                            }
                        },
                        waiters))
                .toArray(CompletableFuture<?>[]::new));
    }

    private Stream<Device> devicesOf(String attachmentId) {
        return live.stream().filter(device -> device.name().attachmentId().equals(attachmentId));
    }

    /// Waits for the volume to be attached here.
    public Optional<ServedVolume> awaitVolume(VolumeHandle handle, Duration limit) throws IOException {
        return Waiting.until(
                limit,
                () -> served.values().stream()
                        .filter(volume -> handle.matches(volume.name, volume.volumeId))
                        .findFirst());
    }

    /// The volume's device, unless it has none or that has failed.
    public Optional<Device> find(VolumeHandle handle) throws IOException {
        return existing(name -> handle.matches(name.volumeName(), name.volumeId()));
    }

    /// The device of this very attachment, unless it has none or that has failed.
    public Optional<Device> find(ServedVolume volume) throws IOException {
        return existing(name -> name.attachmentId().equals(volume.attachmentId));
    }

    /// Returns the attachment's device, which is made if there is none.
    public synchronized Device open(ServedVolume volume) throws IOException {
        Optional<Device> found = find(volume);
        if (found.isPresent()) {
            return found.get();
        }
        removeAll(name -> name.volumeId().equals(volume.volumeId));
        var name = new DeviceName(
                volume.name, volume.volumeId, volume.attachmentId, volume.servingEpoch, System.nanoTime());
        Device device = driver.create(name, volume.socket);
        live.add(device);
        if (!served.containsKey(volume.attachmentId)) {
            remove(device);
            throw new IOException("Volume " + volume.name + " was detached from this node meanwhile.");
        }
        LOG.atInfo()
                .addKeyValue("volume", volume.name)
                .addKeyValue("device", device.path())
                .log("Made the device");
        return device;
    }

    /// Fails all that the device still holds.
    public synchronized void remove(Device device) throws IOException {
        if (live.contains(device)) {
            ServedVolume volume = served.get(device.name().attachmentId());
            if (volume != null) {
                // A sender that waits for room on the socket holds a lock that the kernel needs to disconnect.
                volume.dropClients();
            }
            driver.remove(device);
            if (volume != null) {
                // A FUSE device connects again by itself. What it sent must not come after a new device's writes.
                volume.dropClients();
            }
            live.remove(device);
            LOG.atInfo()
                    .addKeyValue("volume", device.name().volumeName())
                    .addKeyValue("device", device.path())
                    .log("Removed the device");
        }
    }

    /// Runs work that waits on a device that no pod uses. If no request finishes for the stall limit, the device is
    /// failed, which ends the wait and is as safe as a power cut.
    public void unlessStalled(Device device, Work work) throws IOException {
        var check = new StallCheck(device);
        long period = BETWEEN_STALL_CHECKS.toMillis();
        Future<?> checks = worker.scheduleWithFixedDelay(() -> attempt(check), period, period, TimeUnit.MILLISECONDS);
        try {
            work.run();
        } finally {
            checks.cancel(false);
        }
    }

    private final class StallCheck implements Work {
        private final Device device;
        private long finished = -1;
        private long sinceNanos;

        StallCheck(Device device) {
            this.device = device;
        }

        @Override
        public void run() throws IOException {
            if (!live.contains(device)) {
                return;
            }
            long now = device.finishedRequests();
            if (now != finished) {
                finished = now;
                sinceNanos = System.nanoTime();
            } else if (System.nanoTime() - sinceNanos > stallLimit.toNanos()) {
                LOG.atWarn()
                        .addKeyValue("volume", device.name().volumeName())
                        .addKeyValue("device", device.path())
                        .log(
                                "The volume has not answered for {} s. Failing its device: what was not yet written to it is lost.",
                                stallLimit.toSeconds());
                remove(device);
            }
        }
    }

    private Optional<Device> existing(Predicate<DeviceName> wanted) throws IOException {
        return driver.list().stream()
                .filter(device -> live.contains(device) && wanted.test(device.name()))
                .findFirst();
    }

    private void reconnectAfter(Duration delay, ServedVolume volume) {
        devicesOf(volume.attachmentId).forEach(device -> later(delay, () -> reconnect(device, volume)));
    }

    private synchronized void reconnect(Device device, ServedVolume volume) throws IOException {
        try {
            if (!closed
                    && served.containsKey(volume.attachmentId)
                    && find(volume).equals(Optional.of(device))) {
                driver.reconnect(device, volume.socket);
            }
        } catch (IOException failure) {
            reconnectAfter(AFTER_FAILURE, volume);
            throw failure;
        }
    }

    private void removeSoon(Predicate<DeviceName> ended) {
        if (live.stream().map(Device::name).anyMatch(ended)) {
            later(Duration.ZERO, () -> removeAll(ended));
        }
    }

    private void removeAll(Predicate<DeviceName> ended) throws IOException {
        for (Device device : live) {
            if (ended.test(device.name())) {
                remove(device);
            }
        }
    }

    private void later(Duration delay, Work work) {
        var _ = worker.schedule(() -> attempt(work), delay.toMillis(), TimeUnit.MILLISECONDS);
    }

    private static void attempt(Work work) {
        try {
            work.run();
        } catch (IOException | RuntimeException failure) {
            LOG.error("Cannot look after a device", failure);
        }
    }

    /// Leaves the devices to the next agent. Call it once the sockets are closed.
    @Override
    public synchronized void close() {
        closed = true;
        live.forEach(device -> attempt(() -> driver.leave(device)));
    }
}
