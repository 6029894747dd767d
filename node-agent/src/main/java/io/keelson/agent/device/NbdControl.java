package io.keelson.agent.device;

import static io.keelson.agent.linux.Netlink.int32;
import static io.keelson.agent.linux.Netlink.int64;
import static io.keelson.agent.linux.Netlink.nested;
import static io.keelson.agent.linux.Netlink.text;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.keelson.agent.linux.Netlink;
import io.keelson.agent.linux.RawSocket;
import io.keelson.agent.nbd.Nbd;
import io.keelson.agent.nbd.NbdSocket;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/// The netlink commands of the kernel's nbd driver. They all take one lock, for the whole node.
public final class NbdControl {
    static final String PREFIX = "nbd";

    private static final int CONNECT = 1;
    private static final int DISCONNECT = 2;
    private static final int RECONFIGURE = 3;

    private static final int INDEX = 1;
    private static final int SIZE_BYTES = 2;
    private static final int BLOCK_SIZE_BYTES = 3;
    private static final int TIMEOUT = 4;
    private static final int SERVER_FLAGS = 5;
    private static final int SOCKETS = 7;
    private static final int DEAD_CONNECTION_TIMEOUT = 8;
    private static final int BACKEND_IDENTIFIER = 10;
    private static final int SOCKET_ITEM = 1;
    private static final int SOCKET_DESCRIPTOR = 1;

    private final Netlink netlink = Netlink.family("nbd");

    /// In whole seconds.
    ///
    /// @param request after which an unanswered request breaks the connection, and joins those that wait for a new
    ///     one. With zero it never does: its timer only resends it if the socket has been replaced.
    /// @param reconnection after which the requests that wait for a connection fail
    public record Timeouts(Duration request, Duration reconnection) {
        /// Those of a device in use, on which a volume without a quorum may wait for ever. Setting them also sets the
        /// timer of a request back to 30 s.
        public static Timeouts serving(Duration timeout) {
            return new Timeouts(Duration.ZERO, timeout);
        }

        private byte[] attributes() {
            return Netlink.join(
                    int64(TIMEOUT, request.toSeconds()), int64(DEAD_CONNECTION_TIMEOUT, reconnection.toSeconds()));
        }
    }

    public NbdControl() throws IOException {}

    /// The nbd devices that Keelson has made on this node, until their last user closes them.
    public static List<Device> devices() throws IOException {
        var found = new ArrayList<Device>();
        try (var all = Files.newDirectoryStream(Device.ALL, PREFIX + "*")) {
            for (Path device : all) {
                String kernelName = device.getFileName().toString();
                nameOf(device).ifPresent(name -> found.add(new Device(name, kernelName)));
            }
        }
        return found;
    }

    private static Optional<DeviceName> nameOf(Path device) throws IOException {
        Path backend = device.resolve("backend");
        try {
            return DeviceName.parse(new String(Files.readAllBytes(backend), UTF_8));
        } catch (IOException failure) {
            if (Files.exists(backend) && !(failure instanceof NoSuchFileException)) {
                throw failure;
            }
            return Optional.empty();
        }
    }

    Device connect(DeviceName name, NbdSocket export, Timeouts timeouts) throws IOException {
        var reply = netlink.request(
                "make an nbd device",
                CONNECT,
                int64(SIZE_BYTES, export.sizeBytes()),
                int64(BLOCK_SIZE_BYTES, Device.BLOCK_BYTES),
                // Without these two the kernel knows that there is no volatile cache, and spares the round trips.
                int64(SERVER_FLAGS, export.flags() & ~(Nbd.SEND_FLUSH | Nbd.SEND_FUA)),
                timeouts.attributes(),
                text(BACKEND_IDENTIFIER, name.text()),
                sockets(export.socket()));
        return new Device(name, PREFIX + requireNonNull(reply.get(INDEX)).getInt());
    }

    void reconnect(Device device, RawSocket socket, Timeouts timeouts) throws IOException {
        reconfigure("reconnect", device, timeouts.attributes(), sockets(socket));
    }

    public void setTimeouts(Device device, Timeouts timeouts) throws IOException {
        reconfigure("set the timeouts of", device, timeouts.attributes());
    }

    /// Since Linux 6.9, this waits for the requests in flight, and holds the lock meanwhile.
    ///
    /// @param afterwards set once the wait is over
    public void resize(Device device, long sizeBytes, Timeouts afterwards) throws IOException {
        reconfigure("resize", device, int64(SIZE_BYTES, sizeBytes), afterwards.attributes());
    }

    /// It goes by the device's number alone.
    void disconnect(Device device) throws IOException {
        netlink.request("disconnect " + device.path(), DISCONNECT, index(device));
    }

    private void reconfigure(String verb, Device device, byte[]... changes) throws IOException {
        byte[] backend = text(BACKEND_IDENTIFIER, device.name().text());
        netlink.request(verb + " " + device.path(), RECONFIGURE, index(device), backend, Netlink.join(changes));
    }

    private static byte[] index(Device device) {
        return int32(INDEX, Integer.parseInt(device.kernelName().substring(PREFIX.length())));
    }

    private static byte[] sockets(RawSocket socket) {
        return nested(SOCKETS, nested(SOCKET_ITEM, int32(SOCKET_DESCRIPTOR, socket.descriptor())));
    }
}
