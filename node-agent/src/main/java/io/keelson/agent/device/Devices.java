package io.keelson.agent.device;

import io.keelson.agent.linux.Work;
import io.keelson.authority.AttachmentReport;
import io.keelson.authority.Authority;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Gives an attachment at most one device, keeps that connected, and fails it when the attachment ends (T1).
///
/// The agent must never wait on one of these devices. A process that is killed in such a wait keeps its sockets and
/// cannot end, so no agent could follow it. All that does wait is the mounter's.
public final class Devices implements AgentDevices, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Devices.class);
    private static final Duration BEFORE_RETRY = Duration.ofMillis(200);
    private static final Duration AFTER_FAILURE = Duration.ofSeconds(2);
    private static final Duration BETWEEN_STALL_CHECKS = Duration.ofMillis(250);

    private final DeviceDriver driver;
    private final Formatter formatter;
    private final StallWatch stalls;
    /// By attachment ID.
    private final Map<String, ServedVolume> served = new ConcurrentHashMap<>();
    /// Changed only under this object's lock. A device that leaves never returns.
    private final Set<Device> live = ConcurrentHashMap.newKeySet();
    private final ScheduledExecutorService worker = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("devices").daemon().factory());

    private volatile Consumer<Map<String, DeviceFault>> faultListener = _ -> {};
    private volatile boolean closed;

    /// Adopts the devices that an earlier agent left.
    ///
    /// @param scratch a directory for the files in which filesystems are made
    /// @param stallLimit see [#limitStalls]
    public Devices(DeviceDriver driver, Path scratch, Duration stallLimit) throws IOException {
        this.driver = driver;
        this.formatter = new Formatter(Directories.makeScratch(scratch));
        this.stalls = new StallWatch(stallLimit);
        List<Device> found = driver.list();
        for (Device device : found) {
            DeviceName name = device.name();
            boolean superseded = found.stream()
                    .map(Device::name)
                    .anyMatch(other -> other.volumeId().equals(name.volumeId()) && other.serial() > name.serial());
            if (superseded) {
                driver.remove(device);
            } else {
                live.add(device);
            }
        }
        later(BETWEEN_STALL_CHECKS, this::removeStalled);
    }

    public String driverKind() {
        return driver.kind();
    }

    /// @param listener takes each report of the mounter
    public void onFaults(Consumer<Map<String, DeviceFault>> listener) {
        faultListener = listener;
    }

    /// For the loop.
    public void attached(ServedVolume volume) {
        served.put(volume.attachmentId, volume);
        volume.export.whenUnused(() -> reconnectAfter(BEFORE_RETRY, volume));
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

    /// Finds the attachments that ended while no agent ran. Takes any authority in any order, and does not block.
    public void authoritySeen(Authority authority) {
        Authority.Attachment current = authority.attachment();
        removeSoon(name -> name.volumeId().equals(authority.volumeId())
                && authority.epoch() > name.epoch()
                && !served.containsKey(name.attachmentId())
                && (current == null || !current.id().equals(name.attachmentId())));
    }

    /// Does not block, and so may give one that has just failed.
    public Stream<Device> devicesOf(String attachmentId) {
        return live.stream().filter(device -> device.name().attachmentId().equals(attachmentId));
    }

    @Override
    public Inventory inventory() throws IOException {
        List<Attachment> attachments = served.values().stream()
                .map(volume -> new Attachment(volume.name, volume.volumeId, volume.attachmentId, volume.sizeBytes()))
                .toList();
        return new Inventory(attachments, working().toList());
    }

    @Override
    public boolean isBlank(String attachmentId) throws IOException {
        return Formatter.isBlank(volume(attachmentId));
    }

    @Override
    public Device open(String attachmentId, Optional<String> filesystem) throws IOException {
        ServedVolume volume = volume(attachmentId);
        // A mounter that was killed leaves its call running here, and the next one repeats it.
        synchronized (volume.opening) {
            Optional<Device> found = find(volume);
            if (found.isPresent()) {
                return found.get();
            }
            removeAll(name -> name.volumeId().equals(volume.volumeId));
            if (filesystem.isPresent()) {
                formatter.formatIfBlank(volume, filesystem.get());
            } else {
                Formatter.undoUnfinished(volume);
            }
            return create(volume);
        }
    }

    private synchronized Device create(ServedVolume volume) throws IOException {
        var name = new DeviceName(
                volume.name, volume.volumeId, volume.attachmentId, volume.servingEpoch, System.nanoTime());
        Device device = driver.create(name, volume.socket);
        live.add(device);
        if (!served.containsKey(volume.attachmentId)) {
            remove(device);
            throw new IOException("Volume " + volume.name + " was detached from this node meanwhile.");
        }
        device.about(LOG.atInfo()).log("Made the device");
        return device;
    }

    @Override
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
            device.about(LOG.atInfo()).log("Removed the device");
        }
    }

    @Override
    public void limitStalls(Set<Device> devices) {
        stalls.watchOnly(devices);
    }

    @Override
    public void report(Map<String, DeviceFault> faults) {
        faultListener.accept(faults);
    }

    private void removeStalled() throws IOException {
        if (closed) {
            return;
        }
        later(BETWEEN_STALL_CHECKS, this::removeStalled);
        for (Device device : stalls.stalledAmong(live)) {
            device.about(LOG.atWarn())
                    .log(
                            "The volume has not answered for {} s. Failing its device: what was not yet written to it is lost.",
                            stalls.limit.toSeconds());
            remove(device);
        }
    }

    private ServedVolume volume(String attachmentId) throws IOException {
        return Optional.ofNullable(served.get(attachmentId))
                .orElseThrow(() -> new IOException("The volume is no longer attached to this node."));
    }

    /// The device of this very attachment, unless it has none or that has failed.
    private Optional<Device> find(ServedVolume volume) throws IOException {
        return working()
                .filter(device -> device.name().attachmentId().equals(volume.attachmentId))
                .findFirst();
    }

    private Stream<Device> working() throws IOException {
        return driver.list().stream().filter(live::contains);
    }

    private void reconnectAfter(Duration delay, ServedVolume volume) {
        devicesOf(volume.attachmentId).forEach(device -> later(delay, () -> reconnect(device, volume)));
    }

    private synchronized void reconnect(Device device, ServedVolume volume) throws IOException {
        try {
            if (!closed
                    && served.containsKey(volume.attachmentId)
                    && find(volume).equals(Optional.of(device))
                    && !driver.reconnect(device, volume.socket)) {
                live.remove(device);
                device.about(LOG.atWarn()).log("Something else has disconnected the device");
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

    /// Finds the watched devices that finish no request.
    private static final class StallWatch {
        private final Duration limit;
        private final Map<Device, Progress> watched = new HashMap<>();

        private record Progress(long finished, long sinceNanos) {}

        StallWatch(Duration limit) {
            this.limit = limit;
        }

        synchronized void watchOnly(Set<Device> devices) {
            watched.keySet().retainAll(devices);
            devices.forEach(device -> watched.putIfAbsent(device, new Progress(-1, System.nanoTime())));
        }

        /// Call it several times within the limit.
        synchronized List<Device> stalledAmong(Set<Device> live) throws IOException {
            watched.keySet().retainAll(live);
            var stalled = new ArrayList<Device>();
            for (var entry : watched.entrySet()) {
                long finished = entry.getKey().statistics().finished();
                if (finished != entry.getValue().finished) {
                    entry.setValue(new Progress(finished, System.nanoTime()));
                } else if (System.nanoTime() - entry.getValue().sinceNanos > limit.toNanos()) {
                    stalled.add(entry.getKey());
                }
            }
            return stalled;
        }
    }
}
