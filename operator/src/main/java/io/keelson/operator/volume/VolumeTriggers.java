package io.keelson.operator.volume;

import io.fabric8.kubernetes.api.model.Node;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.Condition;
import io.keelson.crds.HeldVolume;
import io.keelson.crds.Maintenance;
import io.keelson.crds.Replica;
import io.keelson.crds.Snapshot;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Transfer;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.crds.Words;
import io.keelson.kube.Api;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.cluster.Orders;
import io.keelson.operator.cluster.SnapshotView;
import io.keelson.operator.cluster.Watches;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Which volumes a change to another object concerns.
///
/// @param wake asks for a pass over the named volume
record VolumeTriggers(ClusterView view, SnapshotView snapshots, Consumer<String> wake) {
    private static final String WANTING = "wanting";

    void watch() {
        Watches watches = view.watches();
        watches.volumes().addIndexers(Map.of(WANTING, volume -> wanting(volume) ? List.of(WANTING) : List.of()));
        Api.listen(watches.volumes(), this::volumeChanged, this::volumeDeleted);
        Api.listen(watches.replicas(), this::replicaChanged);
        Api.listen(watches.snapshots(), this::snapshotChanged);
        Api.listen(watches.transfers(), this::transferChanged, gone -> transferChanged(null, gone));
        Api.listen(watches.storageNodes(), this::nodeChanged, _ -> wakeAll());
        Api.listen(watches.hosts(), this::hostChanged, this::wakeAllIfStorageNode);
    }

    private void volumeChanged(@Nullable Volume before, Volume volume) {
        if (before != null) {
            SnapshotView.filling(before).ifPresent(wake);
            if (members(volume) < members(before)) {
                wakeWanting();
            }
        }
        wakeRelatives(volume);
    }

    private void volumeDeleted(Volume volume) {
        wakeWanting();
        wakeRelatives(volume);
    }

    private void wakeRelatives(Volume volume) {
        SnapshotView.filling(volume).ifPresent(wake);
        wakeEach(snapshots.waitingFor(volume.getMetadata().getName()));
    }

    private void replicaChanged(Replica replica) {
        wake.accept(replica.getSpec().volume());
        if (ClusterView.keptBytes(replica) > 0) {
            wakeWanting();
        }
    }

    private void snapshotChanged(Snapshot snapshot) {
        wake.accept(snapshot.getSpec().volume());
        wakeEach(snapshots.waitingFor(snapshot));
    }

    private void transferChanged(@Nullable Transfer before, Transfer transfer) {
        if (before == null || !before.grant().equals(transfer.grant())) {
            wake.accept(transfer.grant().volume());
        }
    }

    private void nodeChanged(@Nullable StorageNode before, StorageNode node) {
        StorageNode.Status now = node.statusOrEmpty();
        if (before == null || !outline(before).equals(outline(node))) {
            wakeAll();
            return;
        }
        StorageNode.Status earlier = before.statusOrEmpty();
        wakeMoving(earlier.maintenanceOrNone());
        wakeMoving(now.maintenanceOrNone());
        wakeAttached(now.attachments(), earlier.attachments());
        wakeAttached(earlier.attachments(), now.attachments());
        Set<HeldVolume> heard = Set.copyOf(earlier.heldVolumes());
        now.heldVolumes().stream()
                .filter(held -> !heard.contains(held))
                .forEach(held -> view.holdersOf(held.volumeId()).forEach(wake));
        if (!now.disks().equals(earlier.disks())) {
            wakeWanting();
        }
    }

    /// The replicas whose moves a node's maintenance may start or end.
    private void wakeMoving(Maintenance maintenance) {
        Stream.concat(maintenance.moving().stream(), maintenance.displaced().stream())
                .flatMap(name -> view.replica(name).stream())
                .forEach(replica -> wake.accept(replica.getSpec().volume()));
    }

    private void hostChanged(@Nullable Node before, Node host) {
        if (before == null || Orders.isCordoned(before) != Orders.isCordoned(host)) {
            wakeAllIfStorageNode(host);
        }
        if (!ClusterView.labels(before).equals(ClusterView.labels(host))
                || !view.reservingTaint(before).equals(view.reservingTaint(host))) {
            wakeWanting();
        }
    }

    /// What rarely changes about a node, and may matter to any volume.
    private static List<?> outline(StorageNode node) {
        StorageNode.Status status = node.statusOrEmpty();
        return List.of(
                node.getSpec(),
                ClusterView.labels(node),
                status.conditions(),
                status.unreachablePeers(),
                status.disks().stream().map(StorageNode.Disk::id).toList());
    }

    private void wakeAttached(List<StorageNode.Attachment> reports, List<StorageNode.Attachment> except) {
        Set<StorageNode.Attachment> unchanged = Set.copyOf(except);
        reports.stream()
                .filter(report -> !unchanged.contains(report))
                .forEach(report -> view.holdersOf(report.volumeId()).forEach(wake));
    }

    private void wakeAllIfStorageNode(Node host) {
        view.node(host.getMetadata().getName()).ifPresent(_ -> wakeAll());
    }

    private void wakeWanting() {
        view.watches().volumes().getIndexer().indexKeys(WANTING, WANTING).forEach(wake);
    }

    private void wakeAll() {
        view.watches().volumes().getStore().listKeys().forEach(wake);
    }

    private void wakeEach(List<Volume> volumes) {
        volumes.forEach(volume -> wake.accept(volume.getMetadata().getName()));
    }

    /// Whether the volume may be waiting for space.
    private static boolean wanting(Volume volume) {
        return volume.getStatus() == null
                || volume.getStatus().phase() != VolumeStatus.Phase.Healthy
                || Stream.of(Plan.ConditionType.PLACED, Plan.ConditionType.ACCEPTED)
                        .flatMap(type -> Condition.find(volume.conditions(), Words.camelCase(type)).stream())
                        .anyMatch(condition -> !condition.holds());
    }

    private static int members(Volume volume) {
        return volume.authority().map(authority -> authority.members().size()).orElse(0);
    }
}
