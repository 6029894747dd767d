package io.keelson.agent.cluster;

import io.keelson.agent.linux.LinuxDisk;
import io.keelson.crds.StorageNode;
import io.keelson.crds.client.Outage;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;

/// The space of this node's disks, as far as it is worth publishing: every agent watches every StorageNode.
final class DiskSpace {
    private static final long MAX_DRIFT_BYTES = 1L << 30;

    private final Map<String, LinuxDisk> disks;
    private final Map<String, List<String>> tags;
    private final Map<String, StorageNode.Disk> published = new ConcurrentSkipListMap<>();
    private final Outage outage = new Outage("measure a disk's free space");

    DiskSpace(Map<String, LinuxDisk> disks, Map<String, List<String>> tags) {
        this.tags = tags;
        this.disks = disks;
        measure();
    }

    List<StorageNode.Disk> latest() {
        return List.copyOf(published.values());
    }

    /// A disk that cannot be measured shows no free space, so that nothing is placed on it.
    void measure() {
        boolean allMeasured = true;
        for (var disk : disks.entrySet()) {
            var space = new LinuxDisk.Space(0, 0);
            try {
                space = disk.getValue().space();
            } catch (IOException failure) {
                allMeasured = false;
                outage.failed(failure);
            }
            var now = new StorageNode.Disk(
                    disk.getKey(),
                    disk.getValue().describe(""),
                    tags.getOrDefault(disk.getKey(), List.of()),
                    space.capacityBytes(),
                    space.freeBytes());
            published.merge(disk.getKey(), now, DiskSpace::worthPublishing);
        }
        if (allMeasured) {
            outage.succeeded();
        }
    }

    static StorageNode.Disk worthPublishing(StorageNode.Disk before, StorageNode.Disk now) {
        long drift = Math.abs(now.freeBytes() - before.freeBytes());
        boolean moved = drift > Math.min(MAX_DRIFT_BYTES, now.capacityBytes() / 100);
        return moved || now.capacityBytes() != before.capacityBytes() ? now : before;
    }
}
