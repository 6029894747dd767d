package io.keelson.agent.rpc;

import io.grpc.ManagedChannel;
import io.keelson.agent.device.Device;
import io.keelson.agent.device.Devices;
import io.keelson.agent.device.PluginDirectory;
import io.keelson.agent.rpc.wire.MounterGrpc;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/// The parts of an agent that exist only with `--kubelet-dir`: block devices, and the link to the node's mounter.
public final class PodDevices {
    /// The snapshot that it is for waits no longer.
    private static final Duration FLUSH_LIMIT = Duration.ofSeconds(30);

    private final PluginDirectory directory;
    private final Devices devices;
    private final CompletableFuture<UnixGrpc> serving = new CompletableFuture<>();

    public PodDevices(PluginDirectory directory, Devices devices) {
        this.directory = directory;
        this.devices = devices;
    }

    public Devices devices() {
        return devices;
    }

    /// The only part of the kubelet's directory that the agent's pod has.
    public Path directory() {
        return directory.path();
    }

    /// Comes last in a start, since pods that are running wait for all the rest and not for this.
    public void serve() throws IOException {
        var grpc = new UnixGrpc();
        grpc.listen(directory.agentSocket(), new AgentServer(devices));
        serving.complete(grpc);
    }

    /// Has the mounter write out what the kernel holds in memory for an attachment, if it has a device. Does not
    /// block, and waits for a mounter that is starting.
    public CompletableFuture<?> flush(String attachmentId) {
        Executor newThread = Thread.ofPlatform().name("flush").daemon()::start;
        return CompletableFuture.allOf(devices.devicesOf(attachmentId)
                .map(device -> serving.thenAcceptAsync(grpc -> flush(grpc, device), newThread))
                .toArray(CompletableFuture<?>[]::new));
    }

    private void flush(UnixGrpc grpc, Device device) {
        ManagedChannel channel = grpc.connect(directory.mounterSocket());
        try {
            var mounter = MounterGrpc.newBlockingStub(channel).withWaitForReady();
            var _ = mounter.withDeadlineAfter(FLUSH_LIMIT).flush(Messages.encode(device));
        } finally {
            channel.shutdownNow();
        }
    }

    public void stopServing() {
        serving.join().close();
    }
}
