package io.keelson.agent.csi;

import io.keelson.agent.device.Device;
import io.keelson.agent.device.Waiting;
import io.keelson.agent.linux.Work;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/// One piece of work at a time for each device.
final class DeviceLocks {
    private final Set<Device> held = ConcurrentHashMap.newKeySet();

    /// Returns false, and runs nothing, if other work kept the device for the whole limit.
    boolean run(Device device, Duration limit, Work work) throws IOException {
        if (!Waiting.holdsWithin(limit, () -> held.add(device))) {
            return false;
        }
        try {
            work.run();
            return true;
        } finally {
            held.remove(device);
        }
    }
}
