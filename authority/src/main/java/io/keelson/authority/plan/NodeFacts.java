package io.keelson.authority.plan;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// One storage node, as the control plane sees it.
///
/// @param zone empty if it has none
/// @param goneSince its last sign of life, once that is overdue; absent while it is alive
/// @param protocolVersion the newest that its agent supports
/// @param authorityFormat the newest that its agent reads
public record NodeFacts(
        String name,
        String zone,
        Map<String, String> labels,
        @Nullable Instant goneSince,
        List<DiskFacts> disks,
        int protocolVersion,
        int authorityFormat,
        NodeOrders orders) {
    /// @param freeBytes beyond its reserve; none on a disk that is full or out of use
    /// @param provisionedBytes the full sizes of the live replicas on it, of all volumes and this one too; with
    ///     those and the retired stores of other disks on its filesystem
    /// @param keptStores the retired stores on it, of all volumes
    public record DiskFacts(
            String id,
            List<String> tags,
            long capacityBytes,
            long freeBytes,
            long provisionedBytes,
            List<KeptStore> keptStores) {}

    public record KeptStore(String volumeId, String replica, long bytes) {}

    public boolean alive() {
        return goneSince == null;
    }

    /// A disk that has a new path is also listed, with no capacity, under a directory that it has left.
    public Optional<DiskFacts> disk(String id) {
        return disks.stream()
                .filter(disk -> disk.id().equals(id))
                .max(Comparator.comparingLong(DiskFacts::capacityBytes));
    }
}
