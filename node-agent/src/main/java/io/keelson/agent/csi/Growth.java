package io.keelson.agent.csi;

import io.keelson.agent.device.Device;
import io.keelson.agent.device.Devices;
import io.keelson.agent.device.Mount;
import io.keelson.agent.device.ServedVolume;
import io.keelson.agent.device.Waiting;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Makes a device, and the filesystem that is mounted from it, as large as the volume. It waits on the volume's I/O,
/// so it holds nothing that unstaging needs.
final class Growth {
    private static final Logger LOG = LoggerFactory.getLogger(Growth.class);
    private static final Duration TURN_LIMIT = Duration.ofMinutes(1);

    private final Devices devices;
    private final Set<Device> growing = ConcurrentHashMap.newKeySet();

    Growth(Devices devices) {
        this.devices = devices;
    }

    void grow(ServedVolume volume, Device device) throws IOException {
        if (Waiting.until(TURN_LIMIT, () -> Optional.of(device).filter(growing::add))
                .isEmpty()) {
            throw new IOException("An earlier expansion of " + device.path() + " still waits for the volume.");
        }
        try {
            devices.grow(device, volume);
            Optional<Mount> mount = Mount.filesystemOf(device).filter(found -> !found.readOnly());
            if (mount.isPresent()) {
                FileSystem.growMounted(mount.get().type(), device);
            }
        } finally {
            growing.remove(device);
        }
    }

    /// For where nobody waits for an answer. The filesystem works at its old size, and the next attempt may do
    /// better.
    void attempt(ServedVolume volume, Device device) {
        try {
            grow(volume, device);
        } catch (IOException failure) {
            LOG.atWarn()
                    .addKeyValue("volume", device.name().volumeName())
                    .log("Cannot grow the volume on this node: {}", failure.getMessage());
        }
    }
}
