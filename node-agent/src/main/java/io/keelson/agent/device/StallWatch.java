package io.keelson.agent.device;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/// Finds the watched devices that finish no request.
final class StallWatch {
    private final Duration limit;
    private final Map<Device, Progress> watched = new HashMap<>();

    private record Progress(long finished, long sinceNanos) {}

    StallWatch(Duration limit) {
        this.limit = limit;
    }

    Duration limit() {
        return limit;
    }

    synchronized void watchOnly(Set<Device> devices) {
        watched.keySet().retainAll(devices);
        devices.forEach(device -> watched.putIfAbsent(device, new Progress(-1, System.nanoTime())));
    }

    /// Call it several times within the limit.
    synchronized List<Device> stalledAmong(Set<Device> live) throws IOException {
        watched.keySet().retainAll(live);
        var stalled = new ArrayList<Device>();
        for (var entry : watched.entrySet()) {
            long finished = entry.getKey().statistics().finished();
            if (finished != entry.getValue().finished) {
                entry.setValue(new Progress(finished, System.nanoTime()));
            } else if (System.nanoTime() - entry.getValue().sinceNanos > limit.toNanos()) {
                stalled.add(entry.getKey());
            }
        }
        return stalled;
    }
}
