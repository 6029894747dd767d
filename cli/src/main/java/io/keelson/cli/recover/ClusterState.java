package io.keelson.cli.recover;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.authority.disaster.SurvivingStores;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Resources;
import io.keelson.crds.HeldVolume;
import io.keelson.crds.Snapshot;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Topology;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/// All that a recovery looks at, by name; for claims, by `namespace/name`.
record ClusterState(
        Map<String, StorageNode> nodes,
        Map<String, Volume> volumes,
        Map<String, Snapshot> snapshots,
        Map<String, PersistentVolume> persistentVolumes,
        Map<String, PersistentVolumeClaim> claims,
        Map<String, VolumeAttachment> attachments,
        Map<String, StorageClass> classes,
        Map<String, Namespace> namespaces,
        Topology topology) {
    /// The nodes are read before the Volumes, so a volume that is recovered meanwhile is in one or the other.
    static ClusterState read(Cluster cluster) {
        List<StorageNode> nodes = cluster.list(StorageNode.class);
        return new ClusterState(
                byKey(nodes),
                byKey(cluster.list(Volume.class)),
                byKey(cluster.list(Snapshot.class)),
                byKey(cluster.list(PersistentVolume.class)),
                byKey(Api.list(cluster.client().persistentVolumeClaims().inAnyNamespace())),
                byKey(cluster.list(VolumeAttachment.class)),
                byKey(cluster.list(StorageClass.class)),
                byKey(cluster.list(Namespace.class)),
                Topology.of(nodes, cluster.list(Node.class)));
    }

    static <T extends HasMetadata> Map<String, T> byKey(List<T> objects) {
        var map = new TreeMap<String, T>();
        objects.forEach(object -> map.put(Cache.metaNamespaceKeyFunc(object), object));
        return map;
    }

    /// Why there may be lost volumes that [#survivingStores] lacks.
    List<String> doubts() {
        return nodes.values().stream()
                .flatMap(node -> doubt(node).map(doubt -> nameOf(node) + doubt).stream())
                .toList();
    }

    private static Optional<String> doubt(StorageNode node) {
        StorageNode.Status status = node.statusOrEmpty();
        if (!node.isReady()) {
            return Optional.of(" is not ready, and may hold more. Start it, or delete its StorageNode if it is gone.");
        }
        if (Resources.failing(node, StorageNode.DISKS_USABLE).isPresent()) {
            return Optional.of(" cannot read a disk, which may hold more. See kubectl keelson doctor.");
        }
        if (node.heldVolumeReports(_ -> true).size() < status.heldVolumes().size()) {
            return Optional.of(" holds a volume that this plugin cannot read. Use the plugin of the agents' version.");
        }
        return Optional.of(" holds more than it can list. Recover all that is listed, and the rest follows.")
                .filter(_ -> HeldVolume.mayBeCut(status.heldVolumes()));
    }

    List<SurvivingStores> survivingStores() {
        return SurvivingStores.survey(nodes.values().stream()
                .flatMap(node -> node.heldVolumeReports(_ -> true).stream())
                .toList());
    }
}
