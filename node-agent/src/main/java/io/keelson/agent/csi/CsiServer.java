package io.keelson.agent.csi;

import io.grpc.ManagedChannel;
import io.keelson.agent.device.FuseDriver;
import io.keelson.agent.device.PluginDirectory;
import io.keelson.agent.rpc.AgentClient;
import io.keelson.agent.rpc.UnixGrpc;
import java.io.IOException;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/// Puts the parts of a mounter together, and serves the kubelet.
final class CsiServer implements AutoCloseable {
    private final UnixGrpc grpc = new UnixGrpc();
    private final Background background = new Background();
    private final ManagedChannel toAgent;

    /// @param attachTimeout how long a request waits for its volume to be attached here
    /// @param deviceTimeout how long a device holds requests while no agent runs
    record Timing(Duration attachTimeout, Duration deviceTimeout, Duration betweenExaminations) {}

    /// Returns once the agent has answered. Nothing can be mounted before, and in an upgrade from 0.2.0 the kubelet's
    /// sockets are the old agent's until then.
    CsiServer(Path kubeletDirectory, String node, Timing timing) throws IOException, InterruptedException {
        var kubelet = new KubeletDirectory(kubeletDirectory);
        var home = PluginDirectory.in(kubeletDirectory);
        Path registration = PluginDirectory.registrationSocket(kubeletDirectory);
        removeIfStale(registration);
        toAgent = grpc.connect(home.agentSocket());
        var agent = new AgentClient(toAgent);
        var stalls = new StallLimits(agent);
        var agentWatch = new AgentWatch(stalls, home.agentSocket(), timing.deviceTimeout, background);
        background.repeat(timing.betweenExaminations.dividedBy(4), agentWatch::call);
        agentWatch.awaitAnswer();

        var kernel = new KernelDevices(timing.deviceTimeout);
        kernel.keepTimersShort(background);
        var growth = new Growth(kernel, new FuseDriver(home.fuseSocket(), timing.deviceTimeout));
        var publications = new Publications(kubelet.path());
        var watch = new DeviceWatch(agent, publications, growth, background);
        background.repeat(timing.betweenExaminations, watch::examine);

        var staging = new Staging(agent, publications, stalls, growth, timing.attachTimeout);
        var service = new NodeService(node, kubelet, staging, new VolumeStatistics(agent));
        grpc.listen(home.mounterSocket(), new FlushService());
        grpc.listen(home.csiSocket(), kubelet::calledBy, new IdentityService(), service);
        grpc.listen(registration, new RegistrationService(home.csiSocket()));
    }

    /// The kubelet tries a socket that a power cut has left, ever less often, and would then be slow to find the new
    /// one.
    private static void removeIfStale(Path socket) throws IOException {
        try {
            SocketChannel.open(UnixDomainSocketAddress.of(socket)).close();
        } catch (SocketException _) {
            Files.deleteIfExists(socket);
        }
    }

    @Override
    public void close() {
        background.close();
        toAgent.shutdownNow();
        grpc.close();
    }
}
