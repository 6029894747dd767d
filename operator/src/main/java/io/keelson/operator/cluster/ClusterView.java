package io.keelson.operator.cluster;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.authority.Authority;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.plan.NodeFacts;
import io.keelson.authority.plan.NodeOrders;
import io.keelson.authority.plan.NodeReports;
import io.keelson.crds.Condition;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.crds.StoreReport;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.operator.controller.Clock;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/// The watched objects, indexed so that a pass over one volume does not read the others. Anything here may be stale.
public final class ClusterView {
    private static final String ZONE_LABEL = "topology.kubernetes.io/zone";
    private static final String BY_VOLUME = "volume";
    private static final String BY_ID = "id";
    private static final String KEPT_ON = "kept";

    private static final String DELETING = "deleting";

    private final Watches watches;
    private final SharedIndexInformer<Volume> volumes;
    private final SharedIndexInformer<Replica> replicas;
    private final SharedIndexInformer<StorageNode> nodes;
    private final SharedIndexInformer<Node> hosts;
    private final ProvisionedSpace space = new ProvisionedSpace();
    private final List<Toleration> tolerations;
    private final Clock clock;
    private final Map<String, Long> firstWatchedEpochs = new ConcurrentHashMap<>();
    private volatile Instant watchingSince;

    /// @param tolerations the taints that a node may have, and still become a storage node
    public ClusterView(Watches watches, List<Toleration> tolerations, Clock clock) {
        this.watches = watches;
        this.tolerations = tolerations;
        this.clock = clock;
        volumes = watches.volumes();
        replicas = watches.replicas();
        nodes = watches.storageNodes();
        hosts = watches.hosts();
        watchingSince = clock.monotonic();
        Api.beforeEachList(volumes, () -> {
            watchingSince = clock.monotonic();
            firstWatchedEpochs.clear();
        });
        volumes.addIndexers(Map.of(BY_ID, volume -> volume.id().stream().toList()));
        replicas.addIndexers(Map.of(
                BY_VOLUME, replica -> List.of(replica.getSpec().volume()),
                KEPT_ON,
                        replica ->
                                keyIf(keptBytes(replica) > 0, replica.getSpec().node()),
                DELETING, replica -> keyIf(replica.isMarkedForDeletion(), DELETING)));
        // A new listener is told of all that exists, but the first placement may come sooner.
        List<Volume> listed = volumes.getStore().list();
        listed.forEach(volume -> volume.authority().ifPresent(space::record));
        Api.listen(
                volumes,
                (_, volume) -> volume.authority().ifPresent(space::record),
                volume -> volume.id().ifPresent(space::forget));
        listed.stream()
                .flatMap(volume -> volume.id().stream())
                .filter(id -> holdersOf(id).isEmpty())
                .forEach(space::forget);
    }

    public Watches watches() {
        return watches;
    }

    /// The names of the Volumes that have this ID.
    public List<String> holdersOf(String volumeId) {
        return volumes.getIndexer().indexKeys(BY_ID, volumeId);
    }

    public ProvisionedSpace space() {
        return space;
    }

    public Optional<Volume> volume(String name) {
        return Optional.ofNullable(volumes.getStore().getByKey(name));
    }

    public Optional<Replica> replica(String name) {
        return Optional.ofNullable(replicas.getStore().getByKey(name));
    }

    public Optional<StorageNode> node(String name) {
        return Optional.ofNullable(nodes.getStore().getByKey(name));
    }

    /// Those of an earlier volume with this name are among them.
    public List<Replica> replicasOf(String volume) {
        return replicas.getIndexer().byIndex(BY_VOLUME, volume);
    }

    public List<ReplicaReport> reportsOf(String volume) {
        return replicasOf(volume).stream()
                .flatMap(replica -> replica.report().stream())
                .toList();
    }

    public List<Replica> deletingReplicas() {
        return replicas.getIndexer().byIndex(DELETING, DELETING);
    }

    public List<StorageNode> nodes() {
        return nodes.getStore().list();
    }

    public Optional<StorageNode.Attachment> attachment(Authority authority) {
        return Optional.ofNullable(authority.attachment())
                .flatMap(attachment -> node(attachment.node()).stream()
                        .flatMap(node -> node.statusOrEmpty().attachments().stream())
                        .filter(report -> report.attachmentId().equals(attachment.id()))
                        .findFirst());
    }

    /// A node counts once its agent has described it in full.
    public List<NodeFacts> nodeFacts() {
        return nodes().stream()
                .flatMap(node -> node.statusOrEmpty().ready().map(ready -> facts(node, ready)).stream())
                .toList();
    }

    public NodeReports nodeReports(List<StorageNode> reporters, Optional<String> volumeId, long epoch) {
        var testimonies = new ArrayList<HeldVolumeReport>();
        var unreachable = new HashMap<String, List<String>>();
        for (StorageNode node : reporters) {
            String name = node.getMetadata().getName();
            StorageNode.Status status = node.statusOrEmpty();
            unreachable.put(name, status.unreachablePeers());
            volumeId.ifPresent(id -> testimonies.addAll(node.testimonies(id::equals)));
        }
        long firstEpoch = volumeId.map(id -> firstWatchedEpochs.computeIfAbsent(id, _ -> epoch))
                .orElse(0L);
        return new NodeReports(testimonies, unreachable, clock.toWall(watchingSince), firstEpoch);
    }

    private NodeFacts facts(StorageNode node, Condition ready) {
        String name = node.getMetadata().getName();
        StorageNode.Spec spec = node.getSpec();
        List<NodeFacts.DiskFacts> disks = node.statusOrEmpty().disks().stream()
                .map(disk -> new NodeFacts.DiskFacts(
                        disk.id(),
                        disk.tags(),
                        disk.capacityBytes(),
                        disk.roomBytes(),
                        provisionedBytes(node, disk),
                        keptOn(name, disk)))
                .toList();
        var labels = new HashMap<>(labels(hosts.getStore().getByKey(name)));
        labels.putAll(labels(node));
        return new NodeFacts(
                name,
                requireNonNullElse(spec.zone(), labels.getOrDefault(ZONE_LABEL, "")),
                labels,
                ready.holds() ? null : Instant.parse(ready.lastTransitionTime()),
                disks,
                spec.versions().protocol(),
                spec.versions().authority(),
                orders(node, disks));
    }

    /// Agents run on tainted nodes so that their pods can have volumes. Only one that stores already takes replicas.
    private NodeOrders orders(StorageNode node, List<NodeFacts.DiskFacts> disks) {
        Node host = hosts.getStore().getByKey(node.getMetadata().getName());
        NodeOrders orders = Orders.of(node, host);
        return reservingTaint(host)
                .filter(_ -> disks.stream().allMatch(disk -> disk.provisionedBytes() == 0))
                .map(orders::closedBy)
                .orElse(orders);
    }

    /// The key of a taint that keeps the node from a first replica.
    public Optional<String> reservingTaint(@Nullable Node host) {
        return Taints.reserving(host, tolerations);
    }

    /// What the other directories on its filesystem were promised, or keep, is not there for this one either.
    private long provisionedBytes(StorageNode node, StorageNode.Disk disk) {
        String name = node.getMetadata().getName();
        long bytes = 0;
        for (StorageNode.Disk sharer : disk.sharers(node.statusOrEmpty().disks())) {
            bytes += space.bytesOn(name, sharer.id()) + (sharer.equals(disk) ? 0 : sharer.retiredBytes());
        }
        return bytes;
    }

    private List<NodeFacts.KeptStore> keptOn(String node, StorageNode.Disk disk) {
        return replicas.getIndexer().byIndex(KEPT_ON, node).stream()
                .filter(replica -> Path.of(
                                requireNonNullElse(replica.statusOrEmpty().path(), ""))
                        .startsWith(disk.path()))
                .map(replica -> new NodeFacts.KeptStore(
                        replica.getSpec().volumeId(), replica.getMetadata().getName(), keptBytes(replica)))
                .toList();
    }

    public static Map<String, String> labels(@Nullable HasMetadata object) {
        return object == null
                ? Map.of()
                : requireNonNullElse(object.getMetadata().getLabels(), Map.of());
    }

    /// What a retired store still takes up.
    public static long keptBytes(Replica replica) {
        StoreReport report = replica.statusOrEmpty().report();
        return report == null ? 0 : report.keptBytes();
    }

    private static List<String> keyIf(boolean indexed, String key) {
        return indexed ? List.of(key) : List.of();
    }
}
