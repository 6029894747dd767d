package io.keelson.agent.csi;

import io.grpc.ManagedChannel;
import io.keelson.agent.device.AgentDevices;
import io.keelson.agent.device.FuseClient;
import io.keelson.agent.device.PluginDirectory;
import io.keelson.agent.device.Waiting;
import io.keelson.agent.rpc.AgentClient;
import io.keelson.agent.rpc.UnixGrpc;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Puts the parts of a mounter together, and serves the kubelet.
final class CsiServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CsiServer.class);
    private static final Duration BETWEEN_REMINDERS = Duration.ofMinutes(1);

    private final UnixGrpc grpc = new UnixGrpc();
    private final ManagedChannel toAgent;
    private final Background background = new Background();

    /// Returns once the agent has answered.
    ///
    /// @param attachPatience how long a request waits for its volume to be attached here
    CsiServer(Path kubeletDirectory, String node, Duration attachPatience, Duration betweenExaminations)
            throws IOException {
        var kubelet = new KubeletDirectory(kubeletDirectory);
        var home = PluginDirectory.in(kubeletDirectory);
        toAgent = grpc.connect(home.agentSocket());
        var agent = new AgentClient(toAgent);
        var stalls = new StallLimits(agent);
        awaitAgent(stalls);

        var kernel = new KernelDevices();
        var growth = new Growth(kernel, new FuseClient(home.fuseSocket()));
        kernel.keepTimersShort(background);
        var watch = new DeviceWatch(agent, new Publications(kubelet.path()), stalls, growth, background);
        background.repeat(betweenExaminations, watch::examine);
        var staging = new Staging(agent, stalls, growth, attachPatience);
        var service = new NodeService(node, kubelet, staging, new VolumeStatistics(agent));
        grpc.listen(home.mounterSocket(), new FlushService());
        grpc.listen(home.csiSocket(), kubelet::calledBy, new IdentityService(), service);
        grpc.listen(PluginDirectory.registrationSocket(kubeletDirectory), new RegistrationService(home.csiSocket()));
    }

    /// Nothing can be mounted without one. In an upgrade from 0.2.0, the kubelet's sockets are the old agent's until
    /// then.
    private static void awaitAgent(StallLimits stalls) throws IOException {
        Waiting.Look<Boolean> answer = () -> {
            try {
                // What an earlier mounter waited on may be given to a pod from now on.
                stalls.tellAgent();
                return Optional.of(true);
            } catch (AgentDevices.AbsentException _) {
                return Optional.empty();
            }
        };
        while (Waiting.until(BETWEEN_REMINDERS, Duration.ofMillis(200), answer).isEmpty()) {
            LOG.info("Waiting for this node's agent");
        }
    }

    @Override
    public void close() {
        background.close();
        toAgent.shutdownNow();
        grpc.close();
    }
}
