package io.keelson.authority.plan;

import io.keelson.authority.HeldVolumeReport;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/// What the nodes say apart from the reports of their replicas and attachments.
///
/// @param heldVolumes those about this volume
/// @param unreachablePeers by node, the peers to which it has had no link for some seconds
/// @param watchingSince when the operator's unbroken watch of the API server began. What it did not see happen may
///     have come out of a backup.
/// @param firstWatchedEpoch the volume's epoch when that watch first showed it
public record NodeReports(
        List<HeldVolumeReport> heldVolumes,
        Map<String, List<String>> unreachablePeers,
        Instant watchingSince,
        long firstWatchedEpoch) {
    public static final NodeReports NONE = new NodeReports(List.of(), Map.of(), Instant.EPOCH, 0);
}
