package io.keelson.agent.csi;

import static io.keelson.agent.linux.ListeningSocket.MAX_UNIX_PATH_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.grpc.BindableService;
import io.grpc.Server;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import io.keelson.agent.device.Devices;
import io.keelson.agent.device.Directories;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/// The driver's two sockets in the kubelet's directory. They have threads of their own, apart from the data loop.
public final class CsiServer implements AutoCloseable {
    static final String DRIVER = "csi.keelson.io";

    private final EventLoopGroup group =
            new MultiThreadIoEventLoopGroup(1, new DefaultThreadFactory("csi", true), EpollIoHandler.newFactory());
    private final List<Server> servers = new ArrayList<>();
    private final Executor calls;

    /// @param attachPatience how long a request waits for its volume to be attached here
    public CsiServer(Path kubeletDirectory, String node, Devices devices, Duration attachPatience) throws IOException {
        Path home = Directories.makePrivate(home(kubeletDirectory));
        calls = devices.waiters();
        var growth = new Growth(devices);
        devices.whenOutgrown(growth::attempt);
        var staging = new Staging(
                devices, new Formatter(Directories.makeScratch(home.resolve("formatting"))), growth, attachPatience);
        Path endpoint = home.resolve("csi.sock");
        listen(endpoint, new IdentityService(), new NodeService(node, staging));
        listen(registration(kubeletDirectory), new RegistrationService(endpoint));
    }

    /// Throws if the kubelet could not find a driver there.
    public static void check(Path kubeletDirectory) throws IOException {
        Path socket = registration(kubeletDirectory);
        if (!Files.isDirectory(requireNonNull(socket.getParent()))) {
            throw new IOException(
                    "it has no plugins_registry, so no kubelet uses it. Give the kubelet's --root-dir: /var/lib/kubelet on most nodes, /var/lib/k0s/kubelet on k0s, /var/snap/microk8s/common/var/lib/kubelet on MicroK8s");
        }
        if (socket.toString().getBytes(UTF_8).length > MAX_UNIX_PATH_BYTES) {
            throw new IOException("%s is longer than the %d bytes that a socket's path may have"
                    .formatted(socket, MAX_UNIX_PATH_BYTES));
        }
    }

    public static Path fuseSocket(Path kubeletDirectory) {
        return home(kubeletDirectory).resolve("fuse.sock");
    }

    static <T> void send(StreamObserver<T> reply, T message) {
        reply.onNext(message);
        reply.onCompleted();
    }

    private static Path home(Path kubeletDirectory) {
        return kubeletDirectory.resolve("plugins").resolve(DRIVER);
    }

    private static Path registration(Path kubeletDirectory) {
        return kubeletDirectory.resolve("plugins_registry").resolve(DRIVER + "-reg.sock");
    }

    private void listen(Path socket, BindableService... services) throws IOException {
        Files.deleteIfExists(socket);
        var builder = NettyServerBuilder.forAddress(new DomainSocketAddress(socket.toString()))
                .channelType(EpollServerDomainSocketChannel.class)
                .withChildOption(ChannelOption.SO_KEEPALIVE, null)
                .executor(calls)
                .bossEventLoopGroup(group)
                .workerEventLoopGroup(group);
        Arrays.stream(services).forEach(builder::addService);
        servers.add(builder.build().start());
    }

    @Override
    public void close() {
        servers.reversed().forEach(Server::shutdownNow);
        group.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}
