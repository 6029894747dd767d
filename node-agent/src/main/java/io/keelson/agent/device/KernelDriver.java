package io.keelson.agent.device;

import io.keelson.agent.device.NbdControl.Timeouts;
import io.keelson.agent.linux.RawSocket;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The kernel's NBD client. A device has one connection: with several, the kernel would drop one each time that the
/// timer of a request fires.
record KernelDriver(NbdControl control, Duration patience) implements DeviceDriver {
    private static final Logger LOG = LoggerFactory.getLogger(KernelDriver.class);

    /// Without these the kernel knows that there is no volatile cache, and spares the round trips.
    private static final int FLUSH_AND_FUA = 0b1100;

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
        try (var socket = RawSocket.connect(path, Duration.ZERO)) {
            return control.connect(name, socket, prepare(socket), Timeouts.serving(patience));
        }
    }

    /// The kernel silently closes this socket if it thinks its own alive. If it was wrong, the export becomes unused,
    /// which leads here again.
    @Override
    public boolean reconnect(Device device, Path path) throws IOException {
        try (var socket = RawSocket.connect(path, Duration.ZERO)) {
            prepare(socket);
            control.reconnect(device, socket, Timeouts.serving(patience));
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
        control.setTimeouts(device, new Timeouts(Duration.ofSeconds(1), patience));
    }

    @Override
    public void remove(Device device) throws IOException {
        // Its number may be another device's by now.
        if (list().contains(device)) {
            control.disconnect(device);
        }
    }

    private static Handshake prepare(RawSocket socket) throws IOException {
        socket.setSendBuffer(SEND_BUFFER_BYTES);
        Handshake export = Handshake.perform(socket);
        return new Handshake(export.sizeBytes(), export.flags() & ~FLUSH_AND_FUA);
    }
}
