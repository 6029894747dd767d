package io.keelson.agent;

import static java.util.Objects.requireNonNullElse;

import io.keelson.agent.cluster.Cluster;
import io.keelson.agent.cluster.NodeDescription;
import io.keelson.agent.cluster.Orders;
import io.keelson.agent.device.DeviceDriver;
import io.keelson.agent.device.Devices;
import io.keelson.agent.device.PluginDirectory;
import io.keelson.agent.disks.DataDirectories;
import io.keelson.agent.disks.DataDirectories.Directory;
import io.keelson.agent.disks.StartChecks;
import io.keelson.agent.linux.EpollLoop;
import io.keelson.agent.rpc.PodDevices;
import io.keelson.agent.transfer.TransferPort;
import io.keelson.agent.transport.NodeKey;
import io.keelson.agent.transport.Peer;
import io.keelson.agent.transport.TlsNetwork;
import io.keelson.agent.trust.HomeFiles;
import io.keelson.agent.trust.Trust;
import io.keelson.engine.node.Node;
import io.keelson.engine.node.NodeSettings;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Puts the parts of an agent together, and takes them apart in order. A failed start ends the process, which frees
/// all that it took.
final class RunningAgent {
    private static final Logger LOG = LoggerFactory.getLogger(RunningAgent.class);
    private static final int EXIT_BROKEN_INVARIANT = 70;
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(20);

    /// Longer than a failover, and shorter than the two minutes that the kubelet waits for an answer.
    private static final Duration STALL_LIMIT = Duration.ofSeconds(30);

    private final Deque<Closeable> held = new ArrayDeque<>();
    private final EpollLoop loop;
    private final TlsNetwork network;
    private final NodeEvents events;
    private final Node node;
    private final Cluster cluster;
    private final TransferPort transfers;
    private final DataDirectories directories;
    private final @Nullable PodDevices pods;

    RunningAgent(Agent flags) throws IOException {
        SequencedMap<Path, List<String>> paths = flags.tagsByDirectory();
        Optional<String> mistake = StartChecks.mistakeIn(paths.keySet());
        if (mistake.isPresent()) {
            throw new StartupException(mistake.get());
        }
        var sockets = SocketDirectory.open(flags.socketDirectory, flags.node);
        held.push(sockets);
        var home = new HomeFiles(paths.firstEntry().getKey());
        NodeKey key = home.key();

        pods = flags.kubeletDirectory == null ? null : openPodDevices(flags, flags.kubeletDirectory);
        Devices devices = pods == null ? null : pods.devices();
        loop = new EpollLoop(_ -> Runtime.getRuntime().halt(EXIT_BROKEN_INVARIANT));
        network = new TlsNetwork(flags.node, key, loop, flags.silenceFloor);
        events = new NodeEvents(loop, sockets, devices);
        List<String> names = paths.keySet().stream().map(Path::toString).toList();
        Supplier<Node> newNode = () -> new Node(flags.node, loop, network, names, NodeSettings.defaults(), events);
        node = CompletableFuture.supplyAsync(newNode, loop).join();
        Object kubeletDevice = pods == null ? null : Files.getAttribute(pods.directory(), "unix:dev");
        List<Directory> configured = paths.entrySet().stream()
                .map(each -> new Directory(each.getKey(), each.getValue(), flags.reserve, kubeletDevice))
                .toList();
        Path memoryFile = sockets.path().resolve("disks.json");
        directories = new DataDirectories(configured, memoryFile, loop, node.disks(), home::keepIn);
        if (flags.metricsAddress != null) {
            held.push(new Metrics(flags.node, loop, node, directories).serve(flags.metricsAddress));
        }
        var address = new InetSocketAddress(flags.advertised(), listen(flags.listen, home.lastKnown(flags.node)));
        var trust = new Trust(loop, network, home, directories::homeChanged);
        home.onPeersFound(trust::publish);
        transfers = new TransferPort(loop, node::replicasOf);
        trust.peerChanged(flags.node, new Peer(address, key.fingerprint()));

        String driver = devices == null ? null : devices.driverKind();
        var self = new NodeDescription(
                flags.node, address, key.fingerprint(), flags.zone, driver, flags.kubeletDirectory, directories);
        cluster = new Cluster(self, new Orders(loop, node, transfers, pods), trust, flags.scrubInterval);
        loop.execute(() -> {
            events.connect(node, cluster);
            node.start();
            network.serveTransfers(transfers);
            HeapWatch.ofThisProcess(loop).check();
            new PeerWatch(loop, network::unlinked, cluster.node()::peersUnreachable).check();
        });
        directories.start();
        cluster.start();
        if (pods != null) {
            pods.devices().onFaults(cluster.node()::devicesFailed);
            pods.serve();
        }
        String host = address.getHostString();
        LOG.info("Agent {} is running; peers connect to {} port {}", flags.node, host, address.getPort());
    }

    private static PodDevices openPodDevices(Agent flags, Path kubeletDirectory) throws StartupException {
        PluginDirectory directory;
        try {
            directory = PluginDirectory.in(kubeletDirectory.toAbsolutePath().normalize());
        } catch (IOException failure) {
            throw new StartupException("Cannot use --kubelet-dir %s: %s.".formatted(kubeletDirectory, failure));
        }
        try {
            var timeout = Duration.ofSeconds(flags.deviceTimeoutSeconds);
            var driver = DeviceDriver.choose(flags.deviceDriver, directory.fuseSocket(), timeout);
            return new PodDevices(
                    directory, new Devices(driver, directory.path().resolve("formatting"), STALL_LIMIT));
        } catch (IOException failure) {
            throw new StartupException(
                    "Cannot set up block devices: %s. Run the agent privileged, or choose another --device-driver."
                            .formatted(failure.getMessage()));
        }
    }

    /// Peers know the last run's port, and cannot learn a new one while the API server is away.
    private int listen(InetSocketAddress wanted, @Nullable Peer lastRun) throws StartupException {
        if (wanted.getPort() == 0 && lastRun != null) {
            int port = lastRun.address().getPort();
            try {
                return listen(new InetSocketAddress(wanted.getAddress(), port), null);
            } catch (StartupException _) {
                LOG.info("Port {} is taken; picking another", port);
            }
        }
        try {
            return network.listen(wanted, node.links()).join().getPort();
        } catch (CompletionException failure) {
            Throwable cause = requireNonNullElse(failure.getCause(), failure);
            throw new StartupException("Cannot listen on %s port %d: %s. Choose another --listen."
                    .formatted(wanted.getHostString(), wanted.getPort(), cause.getMessage()));
        }
    }

    /// The sockets close before the node does, so that a client sees a broken connection, which it can retry, and
    /// no I/O error.
    void close() {
        if (pods != null) {
            pods.stopServing();
        }
        cluster.close();
        directories.stop();
        var socketsClosed = new CompletableFuture<Boolean>();
        var closed = new CompletableFuture<Boolean>();
        loop.execute(() -> {
            events.closeSockets();
            transfers.close();
            socketsClosed.complete(true);
            node.close(() -> {
                network.close();
                closed.complete(true);
            });
        });
        if (pods != null && inTime(socketsClosed)) {
            pods.devices().close();
        }
        if (!inTime(closed)) {
            LOG.warn("The stores did not close in time; they will recover from their logs");
            return;
        }
        loop.close();
        for (Closeable resource : held) {
            try {
                resource.close();
            } catch (IOException failure) {
                LOG.warn("Cannot close {}: {}", resource, failure.getMessage());
            }
        }
    }

    private static boolean inTime(CompletableFuture<Boolean> step) {
        return step.completeOnTimeout(false, CLOSE_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                .join();
    }
}
