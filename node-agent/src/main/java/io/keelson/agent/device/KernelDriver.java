package io.keelson.agent.device;

import io.keelson.agent.device.NbdControl.Timeouts;
import io.keelson.agent.linux.Netlink;
import io.keelson.agent.nbd.NbdSocket;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The kernel's NBD client. A device has one connection: with several, the kernel would drop one each time that the
/// timer of a request fires.
record KernelDriver(NbdControl control, Duration timeout) implements DeviceDriver {
    private static final Logger LOG = LoggerFactory.getLogger(KernelDriver.class);

    /// The kernel sends in the name of the task that submits. Before Linux 6.14, a signal to one that waits for room
    /// can garble the request, which breaks the connection. The default would not hold one large write.
    private static final int SEND_BUFFER_BYTES = 32 << 20;

    @Override
    public String kind() {
        return "Nbd";
    }

    @Override
    public List<Device> list() throws IOException {
        return NbdControl.devices();
    }

    @Override
    public Device create(DeviceName name, Path path) throws IOException {
        try (var export = NbdSocket.connect(path, Duration.ZERO)) {
            export.socket().setSendBuffer(SEND_BUFFER_BYTES);
            return control.connect(name, export, Timeouts.serving(timeout));
        }
    }

    /// The kernel silently closes this socket if it thinks its own alive. If it was wrong, the export becomes unused,
    /// which leads here again.
    @Override
    public boolean reconnect(Device device, Path path) throws IOException {
        try (var export = NbdSocket.connect(path, Duration.ZERO)) {
            export.socket().setSendBuffer(SEND_BUFFER_BYTES);
            control.reconnect(device, export.socket(), Timeouts.serving(timeout));
        } catch (Netlink.InvalidRequestException _) {
            return false;
        }
        device.about(LOG.atInfo()).log("Reconnected the device");
        return true;
    }

    /// With a timeout, requests that were sent join those that wait for a socket, and fail with them in the end.
    /// Otherwise they would hold up a reboot for ever.
    @Override
    public void leave(Device device) throws IOException {
        control.setTimeouts(device, new Timeouts(Duration.ofSeconds(1), timeout));
    }

    @Override
    public void remove(Device device) throws IOException {
        // Its number may be another device's by now.
        if (list().contains(device)) {
            control.disconnect(device);
        }
    }
}
