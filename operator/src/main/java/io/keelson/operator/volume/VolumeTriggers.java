package io.keelson.operator.volume;

import static io.keelson.kube.objects.Metadata.labelsOf;
import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.Node;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.HeldVolume;
import io.keelson.crds.Maintenance;
import io.keelson.crds.Replica;
import io.keelson.crds.Snapshot;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Transfer;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.cluster.Conditions;
import io.keelson.operator.cluster.NodeInventory;
import io.keelson.operator.cluster.Orders;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Which volumes a change to another object concerns.
final class VolumeTriggers {
    private final ClusterView view;
    private final NodeInventory inventory;
    private final Consumer<String> wake;
    private final Supplier<List<Volume>> waitingForSpace;

    /// @param wake asks for a pass over the named volume
    VolumeTriggers(ClusterView view, NodeInventory inventory, Consumer<String> wake) {
        this.view = view;
        this.inventory = inventory;
        this.wake = wake;
        waitingForSpace = view.volumes.subset(VolumeTriggers::waitingForSpace);
    }

    void listen() {
        view.volumes.listen(this::volumeChanged, this::volumeDeleted);
        view.replicas.listen(this::replicaChanged);
        view.snapshots.listen(this::snapshotChanged);
        view.transfers.listen(this::transferChanged, gone -> transferChanged(null, gone));
        view.storageNodes.listen(this::nodeChanged, _ -> wakeEach(view.volumes.list()));
        view.hosts.listen(this::hostChanged, this::wakeAllIfStorageNode);
    }

    private void volumeChanged(@Nullable Volume before, Volume volume) {
        if (before != null) {
            ClusterView.filling(before).ifPresent(wake);
            if (members(volume) < members(before)) {
                wakeEach(waitingForSpace.get());
            }
        }
        wakeRelatives(volume);
    }

    private void volumeDeleted(Volume volume) {
        wakeEach(waitingForSpace.get());
        wakeRelatives(volume);
    }

    private void wakeRelatives(Volume volume) {
        ClusterView.filling(volume).ifPresent(wake);
        wakeEach(view.waitingFor(nameOf(volume)));
    }

    private void replicaChanged(Replica replica) {
        wake.accept(replica.getSpec().volume());
        if (NodeInventory.keptBytes(replica) > 0) {
            wakeEach(waitingForSpace.get());
        }
    }

    private void snapshotChanged(Snapshot snapshot) {
        wake.accept(snapshot.getSpec().volume());
        wakeEach(view.waitingFor(snapshot));
    }

    private void transferChanged(@Nullable Transfer before, Transfer transfer) {
        if (before == null || !before.grant().equals(transfer.grant())) {
            wake.accept(transfer.grant().volume());
        }
    }

    private void nodeChanged(@Nullable StorageNode before, StorageNode node) {
        StorageNode.Status now = node.statusOrEmpty();
        if (before == null || !outline(before).equals(outline(node))) {
            wakeEach(view.volumes.list());
            return;
        }
        StorageNode.Status earlier = before.statusOrEmpty();
        wakeMoving(earlier.maintenanceOrNone());
        wakeMoving(now.maintenanceOrNone());
        wakeForNew(now.attachments(), earlier.attachments(), StorageNode.Attachment::volumeId);
        wakeForNew(earlier.attachments(), now.attachments(), StorageNode.Attachment::volumeId);
        wakeForNew(now.heldVolumes(), earlier.heldVolumes(), HeldVolume::volumeId);
        if (!now.disks().equals(earlier.disks())) {
            wakeEach(waitingForSpace.get());
        }
    }

    /// The replicas whose moves a node's maintenance may start or end.
    private void wakeMoving(Maintenance maintenance) {
        Stream.concat(maintenance.moving().stream(), maintenance.displaced().stream())
                .flatMap(name -> view.replicas.get(name).stream())
                .forEach(replica -> wake.accept(replica.getSpec().volume()));
    }

    private void hostChanged(@Nullable Node before, Node host) {
        if (before == null || Orders.isCordoned(before) != Orders.isCordoned(host)) {
            wakeAllIfStorageNode(host);
        }
        if (!labelsOf(before).equals(labelsOf(host))
                || !inventory.reservingTaint(before).equals(inventory.reservingTaint(host))) {
            wakeEach(waitingForSpace.get());
        }
    }

    /// What rarely changes about a node, and may matter to any volume.
    private static List<?> outline(StorageNode node) {
        StorageNode.Status status = node.statusOrEmpty();
        List<String> disks = status.disks().stream().map(StorageNode.Disk::id).toList();
        return List.of(node.getSpec(), labelsOf(node), status.conditions(), status.unreachablePeers(), disks);
    }

    private <T> void wakeForNew(List<T> reports, List<T> except, Function<T, String> volumeId) {
        Set<T> unchanged = Set.copyOf(except);
        reports.stream()
                .filter(report -> !unchanged.contains(report))
                .forEach(report -> view.holdersOf(volumeId.apply(report)).forEach(wake));
    }

    private void wakeAllIfStorageNode(Node host) {
        view.storageNodes.get(nameOf(host)).ifPresent(_ -> wakeEach(view.volumes.list()));
    }

    private void wakeEach(List<Volume> volumes) {
        volumes.forEach(volume -> wake.accept(nameOf(volume)));
    }

    /// Whether the volume may be waiting for space.
    private static boolean waitingForSpace(Volume volume) {
        return volume.getStatus() == null
                || volume.getStatus().phase() != VolumeStatus.Phase.Healthy
                || Stream.of(Plan.ConditionType.PLACED, Plan.ConditionType.ACCEPTED)
                        .flatMap(type -> Conditions.of(volume, type).stream())
                        .anyMatch(condition -> !condition.holds());
    }

    private static int members(Volume volume) {
        return volume.authority().map(authority -> authority.members().size()).orElse(0);
    }
}
