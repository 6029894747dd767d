package io.keelson.agent.csi;

import io.keelson.agent.device.AgentDevices;
import io.keelson.agent.device.Device;
import io.keelson.agent.linux.Work;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Runs work that nobody waits for. Each piece has a thread, so one that waits on its device keeps no other waiting.
final class Background implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Background.class);

    private final ExecutorService threads = Executors.newCachedThreadPool(
            Thread.ofPlatform().name("background").daemon().factory());

    private volatile boolean closed;

    void start(Work work) {
        threads.execute(() -> attempt(work));
    }

    void startUnlessRunning(DeviceLocks locks, Device device, Work work) {
        start(() -> locks.run(device, Duration.ZERO, work));
    }

    void repeat(Duration pause, Work work) {
        threads.execute(() -> {
            while (!closed) {
                attempt(work);
                LockSupport.parkNanos(pause.toNanos());
            }
        });
    }

    private void attempt(Work work) {
        try {
            work.run();
        } catch (AgentDevices.AbsentException _) {
            // The next round may find it.
        } catch (IOException | RuntimeException failure) {
            if (!closed) {
                LOG.warn("Cannot look after a device: {}", failure.toString());
            }
        }
    }

    @Override
    public void close() {
        closed = true;
        threads.shutdown();
    }
}
