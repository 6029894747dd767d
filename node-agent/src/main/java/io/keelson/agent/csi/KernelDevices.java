package io.keelson.agent.csi;

import io.keelson.agent.device.Device;
import io.keelson.agent.device.NbdControl;
import io.keelson.agent.device.NbdControl.Timeouts;
import io.keelson.agent.device.Waiting;
import io.keelson.agent.linux.UncachedRead;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;

/// The changes to an nbd device for which some kernels first wait for its requests.
final class KernelDevices {
    /// The timer of a request only resends it if the socket has been replaced. So it can be short, which keeps the
    /// pause after a crash of the agent short.
    private static final String TIMER_MILLIS = "1000";

    /// A request that starts before its device's timer is short again is resent only 30 s after a crash of the agent.
    private static final Duration BETWEEN_TIMER_CHECKS = Duration.ofMillis(500);

    /// A resize holds the lock that every other device of the node needs to connect. If the volume stops answering at
    /// just that moment, these fail its device, which ends the wait.
    private static final Timeouts WHILE_RESIZING = new Timeouts(Duration.ofSeconds(10), Duration.ofSeconds(5));

    private static final Timeouts ABANDONED = new Timeouts(Duration.ofSeconds(1), Duration.ofSeconds(1));
    private static final Duration DRAIN_LIMIT = Duration.ofSeconds(3);

    /// The timer must stay long while a resize has made it break the connection.
    private final DeviceLocks timers = new DeviceLocks();
    private final Timeouts serving;

    /// @param timeout how long a device holds requests while no agent runs
    KernelDevices(Duration timeout) {
        this.serving = Timeouts.serving(timeout);
    }

    /// The agent must not set the timers, and undoes them with each connection.
    void keepTimersShort(Background background) {
        background.repeat(BETWEEN_TIMER_CHECKS, () -> {
            for (Device device : NbdControl.devices()) {
                background.startUnlessRunning(timers, device, () -> shortenTimer(device));
            }
        });
    }

    private static void shortenTimer(Device device) throws IOException {
        Path timer = device.attribute("queue/io_timeout");
        if (!Files.readString(timer).strip().equals(TIMER_MILLIS)) {
            Files.writeString(timer, TIMER_MILLIS, StandardOpenOption.WRITE);
        }
    }

    void grow(Device device, long sizeBytes) throws IOException {
        // This waits, with no lock, until the device is connected and its volume has a primary.
        UncachedRead.ofFirstBlock(device.path(), Device.BLOCK_BYTES);
        if (!timers.run(device, DRAIN_LIMIT, () -> resize(device, sizeBytes))) {
            throw requestsWait(device);
        }
    }

    /// Fails the requests that were in flight when an agent was killed, which the kernel would hold for ever.
    static void abandon(Device device) throws IOException {
        new NbdControl().setTimeouts(device, ABANDONED);
    }

    private void resize(Device device, long sizeBytes) throws IOException {
        var control = new NbdControl();
        // From here on requests get a long timer. Those that have the short one must be gone before it counts.
        control.setTimeouts(device, serving);
        Device.Statistics before = device.statistics();
        if (!Waiting.holdsWithin(DRAIN_LIMIT, () -> device.statistics().hasFinished(before)) || !readsAtOnce(device)) {
            throw requestsWait(device);
        }
        control.setTimeouts(device, WHILE_RESIZING);
        try {
            control.resize(device, sizeBytes, serving);
        } catch (IOException failure) {
            control.setTimeouts(device, serving);
            throw failure;
        }
    }

    /// The statistics leave out requests that wait for a connection, as they do while the agent restarts.
    private static boolean readsAtOnce(Device device) throws IOException {
        long start = System.nanoTime();
        UncachedRead.ofFirstBlock(device.path(), Device.BLOCK_BYTES);
        return System.nanoTime() - start < DRAIN_LIMIT.toNanos();
    }

    private static IOException requestsWait(Device device) {
        return new IOException("Volume %s has requests that wait. Its device grows once they finish."
                .formatted(device.name().volumeName()));
    }
}
