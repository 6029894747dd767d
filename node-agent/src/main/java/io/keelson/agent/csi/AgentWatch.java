package io.keelson.agent.csi;

import io.keelson.agent.device.AgentDevices;
import io.keelson.agent.device.Device;
import io.keelson.agent.device.NbdControl;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Keeps in touch with the node's agent, and gives up the nbd devices of one that was killed and has no successor.
final class AgentWatch {
    private static final Logger LOG = LoggerFactory.getLogger(AgentWatch.class);

    private final StallLimits stalls;
    private final Path socket;
    private final Duration timeout;
    private final Background background;
    private final CountDownLatch answered = new CountDownLatch(1);
    private long heardNanos = System.nanoTime();

    /// @param socket the agent's
    AgentWatch(StallLimits stalls, Path socket, Duration timeout, Background background) {
        this.stalls = stalls;
        this.socket = socket;
        this.timeout = timeout;
        this.background = background;
    }

    /// Call it again and again, from one thread.
    void call() throws IOException {
        try {
            stalls.sendToAgent();
            heardNanos = System.nanoTime();
            answered.countDown();
        } catch (AgentDevices.AbsentException _) {
            // An agent that stops in order removes its socket and sees to its devices. One of 0.2.0 has no socket.
            if (System.nanoTime() - heardNanos > timeout.toNanos() && Files.exists(socket)) {
                heardNanos = System.nanoTime();
                for (Device device : NbdControl.devices()) {
                    background.start(() -> KernelDevices.abandon(device));
                }
            }
        }
    }

    /// The agent has then also heard that what an earlier mounter waited on may be given to pods.
    void awaitAnswer() throws InterruptedException {
        while (!answered.await(1, TimeUnit.MINUTES)) {
            LOG.info("Waiting for this node's agent");
        }
    }
}
