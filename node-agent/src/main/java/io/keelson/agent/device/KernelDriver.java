package io.keelson.agent.device;

import static io.keelson.agent.device.Netlink.int32;
import static io.keelson.agent.device.Netlink.int64;
import static io.keelson.agent.device.Netlink.nested;
import static io.keelson.agent.device.Netlink.text;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.keelson.agent.linux.RawSocket;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The kernel's NBD client, set up through netlink.
///
/// A device has one connection and an NBD timeout of 0. The timer of a request then never fails it or breaks the
/// connection: it resends the request if the socket has been replaced, and else starts again. So the timer can be
/// short, which keeps the pause after a crash short, while a volume without a quorum may still wait for ever.
final class KernelDriver implements DeviceDriver {
    private static final Logger LOG = LoggerFactory.getLogger(KernelDriver.class);
    private static final Duration REQUEST_TIMER = Duration.ofSeconds(1);
    /// The first kernel that keeps a backend identifier, as 100 * major + minor.
    private static final int OLDEST_KERNEL = 514;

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

    /// Without these the kernel knows that there is no volatile cache, and spares the round trips.
    private static final int FLUSH_AND_FUA = 0b1100;

    private static final String PREFIX = "nbd";

    private final Netlink netlink;
    private final Duration patience;

    private KernelDriver(Netlink netlink, Duration patience) {
        this.netlink = netlink;
        this.patience = patience;
    }

    static KernelDriver load(Duration patience) throws IOException {
        String release = System.getProperty("os.version", "");
        Matcher version = Pattern.compile("([0-9]+)\\.([0-9]+)").matcher(release);
        if (version.lookingAt()
                && Integer.parseInt(version.group(1)) * 100 + Integer.parseInt(version.group(2)) < OLDEST_KERNEL) {
            throw new IOException("the nbd driver needs Linux 5.14 or later, and this is " + release);
        }
        if (!Files.exists(Path.of("/sys/module/nbd"))) {
            Programs.run("modprobe", "nbd");
        }
        return new KernelDriver(Netlink.family("nbd"), patience);
    }

    @Override
    public String kind() {
        return "Nbd";
    }

    @Override
    public List<Device> list() throws IOException {
        return devices();
    }

    static List<Device> devices() throws IOException {
        var found = new ArrayList<Device>();
        try (var all = Files.newDirectoryStream(Device.ALL, PREFIX + "*")) {
            for (Path device : all) {
                nameOf(device)
                        .ifPresent(name ->
                                found.add(new Device(name, device.getFileName().toString())));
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

    @Override
    public Device create(DeviceName name, Path path) throws IOException {
        try (var socket = RawSocket.connect(path, Duration.ZERO)) {
            var export = Handshake.perform(socket);
            var reply = netlink.request(
                    "make an nbd device",
                    CONNECT,
                    int64(SIZE_BYTES, export.sizeBytes()),
                    int64(BLOCK_SIZE_BYTES, Device.BLOCK_BYTES),
                    int64(SERVER_FLAGS, export.flags() & ~FLUSH_AND_FUA),
                    int64(TIMEOUT, 0),
                    int64(DEAD_CONNECTION_TIMEOUT, patience.toSeconds()),
                    text(BACKEND_IDENTIFIER, name.text()),
                    sockets(socket));
            var device =
                    new Device(name, PREFIX + requireNonNull(reply.get(INDEX)).getInt());
            shortenTimer(device);
            return device;
        }
    }

    /// The kernel silently closes this socket if it thinks its own alive. If it was wrong, the export becomes unused,
    /// which leads here again.
    @Override
    public void reconnect(Device device, Path path) throws IOException {
        try (var socket = RawSocket.connect(path, Duration.ZERO)) {
            Handshake.perform(socket);
            reconfigure(
                    "reconnect",
                    device,
                    int64(TIMEOUT, 0),
                    int64(DEAD_CONNECTION_TIMEOUT, patience.toSeconds()),
                    sockets(socket));
        }
        shortenTimer(device);
        LOG.atInfo()
                .addKeyValue("volume", device.name().volumeName())
                .addKeyValue("device", device.path())
                .log("Reconnected the device");
    }

    @Override
    public void grow(Device device, long sizeBytes) throws IOException {
        reconfigure("resize", device, int64(SIZE_BYTES, sizeBytes));
    }

    /// With a timeout, requests that were sent join those that wait for a socket, and fail with them in the end.
    /// Otherwise they would hold up a reboot for ever.
    @Override
    public void leave(Device device) throws IOException {
        reconfigure("hand over", device, int64(TIMEOUT, REQUEST_TIMER.toSeconds()));
    }

    @Override
    public void remove(Device device) throws IOException {
        // A disconnection goes by number alone, and that may be another device's by now.
        if (list().contains(device)) {
            netlink.request("disconnect " + device.path(), DISCONNECT, index(device));
        }
    }

    private void reconfigure(String verb, Device device, byte[]... changes) throws IOException {
        var target =
                Stream.of(index(device), text(BACKEND_IDENTIFIER, device.name().text()));
        netlink.request(
                verb + " " + device.path(),
                RECONFIGURE,
                Stream.concat(target, Arrays.stream(changes)).toArray(byte[][]::new));
    }

    /// On a thread of its own, since some kernels first wait for the requests in flight.
    private static void shortenTimer(Device device) {
        Thread.ofPlatform().name("nbd-timer").daemon().start(() -> {
            try {
                Files.writeString(
                        device.attribute("queue/io_timeout"),
                        Long.toString(REQUEST_TIMER.toMillis()),
                        StandardOpenOption.WRITE);
            } catch (IOException failure) {
                LOG.atWarn()
                        .addKeyValue("volume", device.name().volumeName())
                        .addKeyValue("device", device.path())
                        .log(
                                "A crash of the agent may pause the device for 30 s. Is /sys writable? {}",
                                failure.toString());
            }
        });
    }

    private static byte[] index(Device device) {
        return int32(INDEX, Integer.parseInt(device.kernelName().substring(PREFIX.length())));
    }

    private static byte[] sockets(RawSocket socket) {
        return nested(SOCKETS, nested(SOCKET_ITEM, int32(SOCKET_DESCRIPTOR, socket.descriptor())));
    }
}
