package io.keelson.agent.csi;

import io.keelson.agent.device.Device;
import io.keelson.agent.device.FuseDriver;
import io.keelson.agent.device.Mount;
import io.keelson.agent.linux.LoopDevice;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Makes a device, and the filesystem that is mounted from it, as large as the volume. It waits on the volume's I/O,
/// so it holds nothing that unstaging needs.
final class Growth {
    private static final Logger LOG = LoggerFactory.getLogger(Growth.class);
    private static final Duration TURN_LIMIT = Duration.ofMinutes(1);

    private final KernelDevices kernel;
    private final FuseDriver fuse;
    private final DeviceLocks growing = new DeviceLocks();

    Growth(KernelDevices kernel, FuseDriver fuse) {
        this.kernel = kernel;
        this.fuse = fuse;
    }

    void grow(Device device, long sizeBytes) throws IOException {
        boolean ran = growing.run(device, TURN_LIMIT, () -> {
            if (device.sizeBytes() < sizeBytes) {
                growDevice(device, sizeBytes);
            }
            Optional<Mount> mount = Mount.filesystemOf(device).filter(found -> !found.readOnly());
            if (mount.isPresent()) {
                FilesystemType.growMounted(mount.get().type(), device);
            }
        });
        if (!ran) {
            throw new IOException("An earlier expansion of " + device.path() + " still waits for the volume.");
        }
    }

    /// For where nobody waits for an answer. The filesystem works at its old size, and the next attempt may do
    /// better.
    void attempt(Device device, long sizeBytes) {
        try {
            grow(device, sizeBytes);
        } catch (IOException failure) {
            device.about(LOG.atWarn()).log("Cannot grow the volume on this node: {}", failure.getMessage());
        }
    }

    private void growDevice(Device device, long sizeBytes) throws IOException {
        if (device.isNbd()) {
            kernel.grow(device, sizeBytes);
            return;
        }
        try (var loop = new LoopDevice(device.path())) {
            if (!fuse.list().contains(device)) {
                throw new IOException(device.path() + " has failed.");
            } else if (loop.hasLimit()) {
                // The FUSE pod of 0.2.0, which outlives an upgrade, shows a part of a file with no end.
                loop.setLimit(sizeBytes);
            } else {
                fuse.growFile(device, sizeBytes);
                loop.followFile();
            }
        }
    }
}
