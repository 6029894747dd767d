package io.keelson.operator;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.AuthorityDetails;
import io.keelson.crds.Condition;
import io.keelson.crds.DeviceFailure;
import io.keelson.crds.Replica;
import io.keelson.crds.Scrub;
import io.keelson.crds.Snapshot;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.crds.Words;
import io.keelson.kube.objects.Metadata;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.volume.ElectionCounts;
import io.keelson.telemetry.Series;
import io.keelson.telemetry.Series.Subject;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/// The resources as metrics. Every operator gives the same, so they outlive the node that they describe.
final class ClusterSeries {
    private static final String ACCEPTED = Words.camelCase(Plan.ConditionType.ACCEPTED);

    private ClusterSeries() {}

    static void addAll(Series series, ClusterView view, ElectionCounts elections) {
        for (Volume volume : view.volumes.list()) {
            String name = nameOf(volume);
            addVolume(series, volume, view.replicasByVolume.get(name), view.snapshotsByVolume.get(name), elections);
        }
        addNodes(series, view.storageNodes.list());
    }

    /// A volume whose stores are being removed is no longer anybody's concern.
    static void addVolume(
            Series series, Volume volume, List<Replica> replicas, List<Snapshot> snapshots, ElectionCounts elections) {
        VolumeStatus status = volume.getStatus();
        if (status == null || status.released()) {
            return;
        }
        AuthorityDetails authority = status.authority();
        Subject subject = series.volume(nameOf(volume), volume.claim().orElse(null));
        addHealth(subject, volume, status);
        if (authority != null) {
            var granted = authority.granted();
            subject.gauge("keelson_volume_size_bytes", "The size that clients see.", granted.sizeBytes());
            subject.gauge("keelson_volume_replicas", "The replicas that are wanted.", granted.replicas());
        }
        subject.gauge("keelson_volume_epoch", "Rises with each election.", status.epoch());
        for (Reason cause : ElectionCounts.CAUSES) {
            long begun = elections.of(volume, cause);
            subject.with("cause", cause.name().toLowerCase(Locale.ROOT))
                    .counter("keelson_volume_elections_total", "The elections that this operator began.", begun);
        }
        Scrub.Finished scrub = requireNonNullElse(status.scrub(), Scrub.NONE).last();
        if (scrub != null) {
            addScrub(subject, scrub);
        }
        replicas.stream().filter(volume::owns).forEach(replica -> addReplica(subject, replica, status));
        snapshots.forEach(snapshot -> addSnapshot(subject, snapshot));
    }

    private static void addNodes(Series series, List<StorageNode> nodes) {
        Set<String> ready = nodes.stream()
                .filter(StorageNode::isReady)
                .map(Metadata::nameOf)
                .collect(Collectors.toSet());
        for (StorageNode node : nodes) {
            String name = nameOf(node);
            Subject subject = series.all().with("node", name);
            subject.gauge("keelson_node_ready", "Its agent renews its Lease.", ready.contains(name));
            boolean stuck = node.statusOrEmpty().maintenanceOrNone().needsAttention();
            subject.gauge("keelson_node_maintenance_stuck", "Its drain, evacuation or upgrade cannot go on.", stuck);
            if (ready.contains(name)) {
                addReports(subject, node.statusOrEmpty(), ready);
            }
        }
    }

    private static void addHealth(Subject subject, Volume volume, VolumeStatus status) {
        for (VolumeStatus.Phase phase : VolumeStatus.Phase.values()) {
            subject.with("phase", phase.name())
                    .gauge("keelson_volume_phase", "1 for the phase that it is in.", phase == status.phase());
        }
        for (Condition condition : status.conditions()) {
            // A deleted volume may stay for years, for its snapshots.
            boolean intended = volume.discarded() && condition.type().equals(ACCEPTED);
            String help = "The condition is false, for a reason that is no part of normal life.";
            subject.with("condition", condition.type())
                    .gauge("keelson_volume_blocked", help, condition.needsAttention() && !intended);
        }
        boolean dead =
                Condition.find(status.conditions(), DeviceFailure.CONDITION).isPresent();
        subject.gauge("keelson_volume_device_dead", "A pod has a mount of it that no longer works.", dead);
        subject.gauge("keelson_volume_replicas_in_sync", "The replicas that are in sync.", status.inSync());
        String filled = requireNonNullElse(status.filled(), "100%");
        double ratio = Integer.parseInt(filled.replace("%", "")) / 100.0;
        subject.gauge("keelson_volume_filled_ratio", "How much of its source it holds.", ratio);
    }

    private static void addScrub(Subject volume, Scrub.Finished scrub) {
        long finishedAt = Instant.parse(scrub.finishedAt()).getEpochSecond();
        volume.gauge("keelson_volume_scrub_timestamp_seconds", "When the last scrub finished.", finishedAt);
        boolean whole = scrub.result().whole();
        volume.gauge("keelson_volume_scrub_ok", "It left all replicas with the same, undamaged data.", whole);
        volume.gauge(
                "keelson_volume_scrub_lost_blocks", "The blocks of which it found no good copy.", scrub.lostBlocks());
    }

    private static void addReplica(Subject volume, Replica replica, VolumeStatus status) {
        String name = nameOf(replica);
        Replica.Phase phase = requireNonNullElse(replica.statusOrEmpty().phase(), Replica.Phase.Pending);
        boolean primary = status.primary() != null && status.primary().replica().equals(name);
        volume.with("replica", name)
                .with("node", replica.getSpec().node())
                .with("phase", phase.name())
                .with("primary", String.valueOf(primary))
                .gauge("keelson_replica_info", "Always 1.", 1);
    }

    private static void addSnapshot(Subject volume, Snapshot snapshot) {
        Subject subject = volume.with("snapshot", nameOf(snapshot));
        if (!snapshot.isMarkedForDeletion()) {
            subject.gauge("keelson_snapshot_ready", "It can be restored.", snapshot.ready());
        }
    }

    /// What a dead agent last said is left out: it may no longer be true, and would raise alerts of its own.
    private static void addReports(Subject node, StorageNode.Status status, Set<String> readyNodes) {
        long unreachable =
                status.unreachablePeers().stream().filter(readyNodes::contains).count();
        node.gauge("keelson_node_unreachable_peers", "The ready nodes that it needs and cannot reach.", unreachable);
        String help = "The volumes that it stores, and whose Volume is missing or has gone back in time.";
        node.gauge("keelson_node_held_volumes", help, status.heldVolumes().size());
        Condition.find(status.conditions(), StorageNode.DISKS_USABLE)
                .ifPresent(usable ->
                        node.gauge("keelson_node_disks_usable", "No data directory is out of use.", usable.holds()));
        status.disks().forEach(disk -> addDisk(node.with("directory", disk.path()), disk));
        for (StorageNode.Disk disk : StorageNode.Disk.oneForEachFilesystem(status.disks())) {
            Subject first = node.with("directory", disk.path());
            first.gauge("keelson_disk_capacity_bytes", "The size of its filesystem.", disk.capacityBytes());
            first.gauge("keelson_disk_room_bytes", "The free space above the reserve.", disk.roomBytes());
        }
    }

    private static void addDisk(Subject subject, StorageNode.Disk disk) {
        StorageNode.DiskState current = requireNonNullElse(disk.state(), StorageNode.DiskState.Ready);
        for (StorageNode.DiskState state : StorageNode.DiskState.values()) {
            subject.with("state", state.name())
                    .gauge("keelson_disk_state", "1 for the state that it is in.", state == current);
        }
        subject.gauge(
                "keelson_disk_provisioned_bytes", "The full sizes of its live replicas.", disk.provisionedBytes());
        subject.gauge("keelson_disk_used_bytes", "What all of its stores take up.", disk.usedBytes());
        subject.gauge("keelson_disk_snapshot_bytes", "What only snapshots hold.", disk.snapshotBytes());
        subject.gauge("keelson_disk_retired_bytes", "What retired replicas hold.", disk.retiredBytes());
    }
}
