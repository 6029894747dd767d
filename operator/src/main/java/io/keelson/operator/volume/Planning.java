package io.keelson.operator.volume;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.authority.Authority;
import io.keelson.authority.plan.Observation;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.PlannerSettings;
import io.keelson.authority.plan.Sightings;
import io.keelson.authority.plan.VolumeRequest;
import io.keelson.authority.planner.VolumePlanner;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.cluster.NodeInventory;
import io.keelson.operator.controller.Clock;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/// Puts an observation together and asks the planner.
public final class Planning {
    private final String clusterId;
    private final ClusterView view;
    private final NodeInventory inventory;
    private final PlannerSettings settings;
    private final Clock clock;
    private final SecureRandom random = new SecureRandom();
    private final Map<String, Sightings<Long>> sightings = new ConcurrentHashMap<>();

    public Planning(
            String clusterId, ClusterView view, NodeInventory inventory, PlannerSettings settings, Clock clock) {
        this.clock = clock;
        this.clusterId = clusterId;
        this.view = view;
        this.inventory = inventory;
        this.settings = settings;
        view.volumes.onDelete(volume -> sightings.remove(nameOf(volume)));
    }

    /// Reserves the space of the plan's authority, which the caller must [ProvisionedSpace#settle]. The lock makes each
    /// placement see the one before it; no I/O is done under it.
    synchronized Plan plan(Volume volume, VolumeRequest request, List<Replica> replicas, List<StorageNode> nodes) {
        Plan plan = VolumePlanner.plan(observe(volume, request, replicas, nodes));
        Optional.ofNullable(plan.authority()).ifPresent(inventory.space::reserve);
        return plan;
    }

    /// A Replica for each store that the nodes have named in a survey and that has none, as one that was made
    /// after a backup has not. Only through it can the store report, and be deleted.
    List<Replica> unlistedStores(Volume volume, VolumeRequest request, List<Replica> replicas) {
        return volume.authority().filter(_ -> volume.underSurvey() && !volume.released()).stream()
                .flatMap(authority ->
                        VolumePlanner.trustedReports(observe(volume, request, replicas, view.storageNodes.list()))
                                .stream()
                                .flatMap(held -> held.replicas().stream()
                                        .filter(name -> view.replicas.get(name).isEmpty())
                                        .map(name -> Replica.of(authority, name, held.node()))))
                .toList();
    }

    /// Until its object is made again, that has the last word of the node which the replica has left (A10).
    private static boolean hasMoved(Optional<Authority> authority, Replica replica) {
        return authority
                .flatMap(known -> known.member(nameOf(replica)))
                .filter(member -> !member.node().equals(replica.getSpec().node()))
                .isPresent();
    }

    private Observation observe(Volume volume, VolumeRequest request, List<Replica> replicas, List<StorageNode> nodes) {
        Optional<Authority> authority = volume.authority();
        long epoch = authority.map(Authority::epoch).orElse(0L);
        return new Observation(
                clusterId,
                nameOf(volume),
                authority.orElse(null),
                request,
                replicas.stream()
                        .filter(replica -> !hasMoved(authority, replica))
                        .flatMap(replica -> replica.report().stream())
                        .toList(),
                authority.flatMap(view::attachment).map(StorageNode.Attachment::toReport).stream()
                        .toList(),
                inventory.nodeFacts(),
                inventory.nodeReports(nodes, volume.id().or(volume::soughtId), epoch),
                clock.now(),
                sightings.computeIfAbsent(nameOf(volume), _ -> new Sightings<>(clock::nanos)),
                random,
                settings);
    }
}
