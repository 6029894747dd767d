package io.keelson.agent.device;

import io.keelson.agent.device.NbdControl.Timeouts;
import io.keelson.agent.linux.Netlink;
import io.keelson.agent.nbd.NbdSocket;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The kernel's NBD client. A device has one connection: with several, the kernel would drop one each time that the
/// timer of a request fires.
record KernelDriver(NbdControl control, Duration timeout) implements DeviceDriver {
    private static final Logger LOG = LoggerFactory.getLogger(KernelDriver.class);

    /// The kernel sends in the name of the task that submits. Before Linux 6.14, a signal to one that waits for room
    /// can garble the request, which breaks the connection. The default would not hold one large write.
    private static final int SEND_BUFFER_BYTES = 32 << 20;

    /// The first kernel that keeps a backend identifier, as 100 * major + minor.
    private static final int OLDEST_KERNEL = 514;

    private static final Pattern MODULE_FILE = Pattern.compile("(?m)^insmod (.*/nbd\\.ko\\S*)");

    /// Loads the kernel's nbd module if need be.
    static KernelDriver load(Duration timeout) throws IOException {
        String release = System.getProperty("os.version", "");
        Matcher version = Pattern.compile("([0-9]+)\\.([0-9]+)").matcher(release);
        if (version.lookingAt()
                && Integer.parseInt(version.group(1)) * 100 + Integer.parseInt(version.group(2)) < OLDEST_KERNEL) {
            throw new IOException("the nbd driver needs Linux 5.14 or later, and this is " + release);
        }
        try {
            // Most kernels have the node's own modprobe load the module for this, wherever the node keeps it.
            return new KernelDriver(new NbdControl(), timeout);
        } catch (IOException _) {
            insertModule();
            return new KernelDriver(new NbdControl(), timeout);
        }
    }

    private static void insertModule() throws IOException {
        Programs.Result modprobe = Programs.attempt("modprobe", "nbd");
        if (modprobe.status() == 0) {
            return;
        }
        // Debian's modprobe cannot unpack gzip, and BusyBox can.
        Matcher file = MODULE_FILE.matcher(
                Programs.attempt("modprobe", "--show-depends", "nbd").output());
        if (!file.find() || Programs.attempt("busybox", "insmod", file.group(1)).status() != 0) {
            throw modprobe.failure();
        }
    }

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
