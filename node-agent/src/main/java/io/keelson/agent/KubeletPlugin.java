package io.keelson.agent;

import io.keelson.agent.csi.CsiServer;
import io.keelson.agent.device.DeviceDriver;
import io.keelson.agent.device.Devices;
import io.keelson.agent.linux.IoFlusher;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The parts of an agent that exist only with `--kubelet-dir`.
final class KubeletPlugin {
    /// Long enough for an agent that has just started to learn of its attachments.
    private static final Duration ATTACH_PATIENCE = Duration.ofSeconds(10);
    /// Longer than a failover, and shorter than the two minutes that the kubelet waits for an answer.
    private static final Duration STALL_LIMIT = Duration.ofSeconds(30);

    /// Within the time that the kubelet gives the pod to stop.
    private static final Duration FINISH_LIMIT = Duration.ofSeconds(20);

    private static final Logger LOG = LoggerFactory.getLogger(KubeletPlugin.class);

    private final Path directory;
    private final String node;
    private final Devices devices;
    private @Nullable CsiServer server;

    /// Call it before the threads of the data path start, which inherit what it sets.
    KubeletPlugin(Agent flags, Path directory) throws StartupException {
        this.directory = directory.toAbsolutePath().normalize();
        this.node = flags.node;
        try {
            CsiServer.check(this.directory);
        } catch (IOException failure) {
            throw new StartupException("Cannot use --kubelet-dir %s: %s.".formatted(directory, failure.getMessage()));
        }
        IoFlusher.declare();
        try {
            var patience = Duration.ofSeconds(flags.deviceTimeoutSeconds);
            devices = new Devices(
                    DeviceDriver.choose(flags.deviceDriver, CsiServer.fuseSocket(this.directory), patience),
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

    /// Comes last in a start, since pods that are running wait for all the rest and not for this.
    void serve() throws IOException {
        server = new CsiServer(directory, node, devices, ATTACH_PATIENCE);
    }

    void close() {
        if (server != null) {
            server.close();
        }
        try {
            if (!devices.finishWaiters(FINISH_LIMIT)) {
                LOG.warn("Stopping while a mount or a flush waits for its volume. This process ends only after it.");
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }
}
