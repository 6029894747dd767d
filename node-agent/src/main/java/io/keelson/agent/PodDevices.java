package io.keelson.agent;

import io.keelson.agent.device.DeviceDriver;
import io.keelson.agent.device.Devices;
import io.keelson.agent.device.PluginDirectory;
import io.keelson.agent.rpc.AgentServer;
import io.keelson.agent.rpc.MounterClient;
import io.keelson.agent.rpc.UnixGrpc;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/// The parts of an agent that exist only with `--kubelet-dir`: block devices, and the link to the node's mounter.
final class PodDevices {
    /// Longer than a failover, and shorter than the two minutes that the kubelet waits for an answer.
    private static final Duration STALL_LIMIT = Duration.ofSeconds(30);

    private final PluginDirectory directory;
    private final Devices devices;
    private final CompletableFuture<UnixGrpc> serving = new CompletableFuture<>();

    PodDevices(Agent flags, Path kubeletDirectory) throws StartupException {
        try {
            directory = PluginDirectory.in(kubeletDirectory.toAbsolutePath().normalize());
        } catch (IOException failure) {
            throw new StartupException("Cannot use --kubelet-dir %s: %s.".formatted(kubeletDirectory, failure));
        }
        try {
            var patience = Duration.ofSeconds(flags.deviceTimeoutSeconds);
            devices = new Devices(
                    DeviceDriver.choose(flags.deviceDriver, directory.fuseSocket(), patience),
                    directory.path().resolve("formatting"),
                    STALL_LIMIT);
        } catch (IOException failure) {
            throw new StartupException(
                    "Cannot set up block devices: %s. Run the agent privileged, or choose another --device-driver."
                            .formatted(failure.getMessage()));
        }
    }

    Devices devices() {
        return devices;
    }

    /// The only part of the kubelet's directory that the agent's pod has.
    Path directory() {
        return directory.path();
    }

    /// Comes last in a start, since pods that are running wait for all the rest and not for this.
    void serve() throws IOException {
        var grpc = new UnixGrpc();
        grpc.listen(directory.agentSocket(), new AgentServer(devices));
        serving.complete(grpc);
    }

    /// Has the mounter write out what the kernel holds in memory for an attachment, if it has a device.
    CompletableFuture<?> flush(String attachmentId) {
        return CompletableFuture.allOf(devices.devicesOf(attachmentId)
                .map(device ->
                        serving.thenCompose(grpc -> new MounterClient(grpc, directory.mounterSocket()).flush(device)))
                .toArray(CompletableFuture<?>[]::new));
    }

    void stopServing() {
        serving.join().close();
    }
}
