package io.keelson.agent.device;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.slf4j.LoggerFactory;

/// A way to make a block device from an NBD socket. Its devices outlive the agent, and hold their requests meanwhile.
/// No method waits for a request of a device.
public interface DeviceDriver {
    /// How long a device holds requests while no agent runs.
    int DEFAULT_TIMEOUT_SECONDS = 600;

    /// As the StorageNode shows it.
    String kind();

    /// The devices that Keelson has on this node.
    List<Device> list() throws IOException;

    Device create(DeviceName name, Path socket) throws IOException;

    /// Gives a connection to a device that has lost its own. Returns false if it can never have one again.
    boolean reconnect(Device device, Path socket) throws IOException;

    /// The agent is about to stop, and may never come back.
    void leave(Device device) throws IOException;

    /// Fails what the device holds and all later requests. It disappears when its last user closes it.
    void remove(Device device) throws IOException;

    enum Choice {
        AUTO,
        NBD,
        FUSE
    }

    /// @param supervisor the socket of the FUSE pod
    /// @param timeout how long a device holds requests while no agent runs
    static DeviceDriver choose(Choice choice, Path supervisor, Duration timeout) throws IOException {
        var fuse = new FuseDriver(supervisor, timeout);
        // Devices in use keep their driver, even if the node has gained the module or the choice has changed since.
        if (!fuse.list().isEmpty()
                || (choice == Choice.FUSE && NbdControl.devices().isEmpty())) {
            return fuse;
        }
        try {
            return KernelDriver.load(timeout);
        } catch (IOException failure) {
            if (choice == Choice.NBD) {
                throw failure;
            }
            LoggerFactory.getLogger(DeviceDriver.class)
                    .warn(
                            "Using FUSE and loop devices, which are slower. Have the node load the nbd module at boot. {}",
                            failure.getMessage());
            return fuse;
        }
    }
}
