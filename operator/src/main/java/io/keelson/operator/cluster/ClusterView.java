package io.keelson.operator.cluster;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.authority.Authority;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.Lineage;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.disaster.SurvivingStores;
import io.keelson.crds.LineageDetails;
import io.keelson.crds.Replica;
import io.keelson.crds.Session;
import io.keelson.crds.Snapshot;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Transfer;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeSpec;
import io.keelson.kube.Informer;
import io.keelson.kube.objects.Metadata;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/// The one watch of each kind that a failover needs, indexed so that a pass over one volume does not read the others.
/// Anything here may be stale.
public final class ClusterView {
    public final Informer<Volume> volumes;
    public final Informer<Replica> replicas;
    public final Informer<Snapshot> snapshots;
    public final Informer<Session> sessions;
    public final Informer<Transfer> transfers;
    public final Informer<StorageNode> storageNodes;
    public final Informer<Node> hosts;

    /// By the volume's name, so those of an earlier volume with that name are among them.
    public final Informer.Index<Replica> replicasByVolume;

    public final Informer.Index<Snapshot> snapshotsByVolume;
    public final Informer.Index<Transfer> transfersByVolume;
    private final Informer.Index<Volume> volumesById;
    private final Informer.Index<Volume> volumesBySource;

    /// Returns once everything has been listed: an empty view would look like a cluster that has lost its nodes.
    public ClusterView(KubernetesClient client) {
        volumes = Informer.of(client.resources(Volume.class));
        replicas = Informer.of(client.resources(Replica.class));
        snapshots = Informer.of(client.resources(Snapshot.class));
        sessions = Informer.of(client.resources(Session.class));
        transfers = Informer.of(client.resources(Transfer.class));
        storageNodes = Informer.of(client.resources(StorageNode.class));
        hosts = Informer.of(client.nodes());
        Informer.startAll(volumes, replicas, snapshots, sessions, transfers, storageNodes, hosts)
                .join();
        replicasByVolume =
                replicas.index(replica -> Optional.of(replica.getSpec().volume()));
        snapshotsByVolume =
                snapshots.index(snapshot -> Optional.of(snapshot.getSpec().volume()));
        transfersByVolume =
                transfers.index(transfer -> Optional.of(transfer.grant().volume()));
        volumesById = volumes.index(Volume::id);
        volumesBySource = volumes.index(ClusterView::awaited);
    }

    /// The names of the Volumes that have this ID.
    public List<String> holdersOf(String volumeId) {
        return volumesById.get(volumeId).stream().map(Metadata::nameOf).toList();
    }

    public List<ReplicaReport> reportsOf(String volume) {
        return replicasByVolume.get(volume).stream()
                .flatMap(replica -> replica.report().stream())
                .toList();
    }

    public Optional<StorageNode.Attachment> attachment(Authority authority) {
        return Optional.ofNullable(authority.attachment())
                .flatMap(attachment -> storageNodes.get(attachment.node()).stream()
                        .flatMap(node -> node.statusOrEmpty().attachments().stream())
                        .filter(report -> report.attachmentId().equals(attachment.id()))
                        .findFirst());
    }

    /// For each of these volumes, the latest authority that the stores on the nodes have kept.
    public Stream<Authority> heldByNodes(Predicate<String> volumeIds) {
        List<HeldVolumeReport> reports = storageNodes.list().stream()
                .flatMap(node -> node.heldVolumeReports(volumeIds).stream())
                .toList();
        return SurvivingStores.survey(reports).stream().map(SurvivingStores::latest);
    }

    /// The volumes that are not filled yet, and name this one.
    public List<Volume> waitingFor(String volume) {
        return volumesBySource.get(volume);
    }

    /// The volumes that have no authority yet, and name this snapshot.
    public List<Volume> waitingFor(Snapshot snapshot) {
        return waitingFor(snapshotKey(Metadata.nameOf(snapshot)));
    }

    /// The name of the volume that this one waits for, or the key of the snapshot while its volume is not known.
    private static Optional<String> awaited(Volume volume) {
        VolumeSpec.Source source = volume.getSpec().source();
        if (source == null || volume.id().isPresent()) {
            return filling(volume);
        }
        return Optional.ofNullable(source.snapshot())
                .map(ClusterView::snapshotKey)
                .or(() -> Optional.ofNullable(source.volume()));
    }

    /// The name of the volume from which this one is being filled.
    public static Optional<String> filling(Volume volume) {
        return volume.lineage()
                .map(LineageDetails::origin)
                .filter(origin -> !origin.filled())
                .map(Lineage.Origin::volumeName);
    }

    private static String snapshotKey(String name) {
        return "snapshot/" + name;
    }
}
