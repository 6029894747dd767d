package io.keelson.agent.csi;

import io.keelson.agent.device.Device;
import io.keelson.agent.device.DeviceFault;
import io.keelson.agent.device.Mount;
import java.io.IOException;
import java.util.Optional;

/// Tells what keeps a pod from using its mount, if anything does.
final class MountFaults {
    private MountFaults() {}

    interface Probe {
        boolean hasGivenUp(Device device) throws IOException;
    }

    /// @param working the volume's device, unless that has failed
    static Optional<DeviceFault.Kind> of(Mount published, Optional<Device> working, Probe filesystem)
            throws IOException {
        if (working.isEmpty() || !published.shows(working.get())) {
            return Optional.of(DeviceFault.Kind.DEVICE_DEAD);
        }
        boolean raw = !published.root().equals("/");
        return !raw && filesystem.hasGivenUp(working.get())
                ? Optional.of(DeviceFault.Kind.FILESYSTEM_FAILED)
                : Optional.empty();
    }

    /// Asks the filesystem on this thread.
    static Optional<DeviceFault.Kind> of(Mount published, Optional<Device> working) throws IOException {
        return of(published, working, device -> {
            Optional<Mount> mount = Mount.filesystemOf(device);
            return mount.isPresent() && FilesystemType.hasGivenUp(mount.get());
        });
    }
}
