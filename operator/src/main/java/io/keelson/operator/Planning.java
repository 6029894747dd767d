package io.keelson.operator;

import io.keelson.authority.Authority;
import io.keelson.authority.Observation;
import io.keelson.authority.Plan;
import io.keelson.authority.PlannerSettings;
import io.keelson.authority.VolumePlanner;
import io.keelson.authority.VolumeRequest;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/// Puts an observation together and asks the planner.
final class Planning {
    private final String clusterId;
    private final ClusterView view;
    private final PlannerSettings settings;
    private final SecureRandom random = new SecureRandom();

    Planning(String clusterId, ClusterView view, PlannerSettings settings) {
        this.clusterId = clusterId;
        this.view = view;
        this.settings = settings;
    }

    /// Reserves the space of the plan's authority, which the caller must [Provisioning#settle]. The lock makes each
    /// placement see the one before it; no I/O is done under it.
    synchronized Plan plan(Volume volume, VolumeRequest request, List<Replica> replicas) {
        Optional<Authority> authority = volume.authority();
        Plan plan = VolumePlanner.plan(new Observation(
                clusterId,
                volume.getMetadata().getName(),
                authority.orElse(null),
                request,
                replicas.stream().flatMap(replica -> replica.report().stream()).toList(),
                authority.flatMap(view::attachment).map(StorageNode.Attachment::toReport).stream()
                        .toList(),
                view.nodeFacts(),
                Instant.now(),
                random,
                settings));
        Optional.ofNullable(plan.authority()).ifPresent(view.provisioning()::reserve);
        return plan;
    }
}
