package io.keelson.agent.device;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/// Loop devices over FUSE, for a kernel with no nbd driver. The FUSE pod owns them, and none outlives it.
record FuseDriver(FuseClient supervisor, Duration timeout) implements DeviceDriver {
    @Override
    public String kind() {
        return "Fuse";
    }

    @Override
    public List<Device> list() throws IOException {
        return supervisor.list();
    }

    @Override
    public Device create(DeviceName name, Path socket) throws IOException {
        return supervisor.create(name, socket, timeout);
    }

    /// The supervisor does that by itself.
    @Override
    public boolean reconnect(Device device, Path socket) {
        return true;
    }

    @Override
    public void leave(Device device) {}

    @Override
    public void remove(Device device) throws IOException {
        supervisor.remove(device);
    }
}
