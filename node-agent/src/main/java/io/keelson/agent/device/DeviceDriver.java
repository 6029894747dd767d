package io.keelson.agent.device;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.slf4j.LoggerFactory;

/// A way to make a block device from an NBD socket. Its devices outlive the agent, and hold their requests meanwhile.
public interface DeviceDriver {
    /// As the StorageNode shows it.
    String kind();

    /// The devices that Keelson has on this node.
    List<Device> list() throws IOException;

    Device create(DeviceName name, Path socket) throws IOException;

    /// Gives a connection to a device that has lost its own.
    void reconnect(Device device, Path socket) throws IOException;

    /// Makes a device larger while it is in use. That may wait for the requests that it holds.
    void grow(Device device, long sizeBytes) throws IOException;

    /// The agent is about to stop, and may never come back.
    void leave(Device device) throws IOException;

    /// Fails what the device holds and all later requests. It disappears when its last user closes it.
    void remove(Device device) throws IOException;

    enum Choice {
        AUTO,
        NBD,
        FUSE
    }

    /// @param supervisor the socket of the [FuseSupervisor]
    /// @param patience how long a device holds requests while no agent runs
    static DeviceDriver choose(Choice choice, Path supervisor, Duration patience) throws IOException {
        var fuse = new FuseDriver(supervisor, patience);
        // Devices in use keep their driver, even if the node has gained the module or the choice has changed since.
        if (!fuse.list().isEmpty()
                || (choice == Choice.FUSE && KernelDriver.devices().isEmpty())) {
            return fuse;
        }
        try {
            return KernelDriver.load(patience);
        } catch (IOException failure) {
            if (choice == Choice.NBD) {
                throw failure;
            }
            LoggerFactory.getLogger(DeviceDriver.class)
                    .info("Using FUSE and loop devices, which are slower: {}", failure.getMessage());
            return fuse;
        }
    }
}
