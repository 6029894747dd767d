package io.keelson.authority.plan;

import io.keelson.authority.AttachmentReport;
import io.keelson.authority.Authority;
import io.keelson.authority.ReplicaReport;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/// All that one pass of the planner may know. Any part may be stale, and the order of the lists does not matter.
///
/// @param authority absent for a new volume
/// @param replicas the latest report of each replica, retired ones too. Those of another volume ID are ignored, but
///     any report without an authority means that the authority was lost (A9).
/// @param attachments the latest reports; only the one of the current attachment ID is read
/// @param nodes every node of the cluster, gone ones too
/// @param sightings of the volume's stored times, in milliseconds. Each operator keeps its own from pass to pass.
/// @param random the source of new IDs; a secure one in production, a seeded one in tests
public record Observation(
        String clusterId,
        String volumeName,
        @Nullable Authority authority,
        VolumeRequest request,
        List<ReplicaReport> replicas,
        List<AttachmentReport> attachments,
        List<NodeFacts> nodes,
        NodeReports nodeReports,
        Instant now,
        Sightings<Long> sightings,
        RandomGenerator random,
        PlannerSettings settings) {
    /// For a volume or an attachment.
    public String newId() {
        return HexFormat.of().toHexDigits(random.nextLong()) + HexFormat.of().toHexDigits(random.nextInt());
    }
}
