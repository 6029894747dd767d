package io.keelson.operator;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.authority.Authority;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.plan.NodeFacts;
import io.keelson.authority.plan.NodeOrders;
import io.keelson.authority.plan.NodeReports;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.Condition;
import io.keelson.crds.HeldVolume;
import io.keelson.crds.Replica;
import io.keelson.crds.Session;
import io.keelson.crds.StorageNode;
import io.keelson.crds.StoreReport;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.crds.Words;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Times;
import io.keelson.operator.claims.SharedWatches;
import io.keelson.operator.maintenance.Orders;
import io.keelson.operator.maintenance.Standings;
import io.keelson.operator.maintenance.Taints;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The watched objects, indexed so that a pass over one volume does not read the others, and the rules for which
/// volumes a change concerns. Anything here may be stale.
final class ClusterView {
    private static final String ZONE_LABEL = "topology.kubernetes.io/zone";
    private static final String BY_VOLUME = "volume";
    private static final String BY_ID = "id";
    private static final String KEPT_ON = "kept";
    private static final String WANTING = "wanting";
    private static final String DELETING = "deleting";

    private final SharedIndexInformer<Volume> volumes;
    private final SharedIndexInformer<Replica> replicas;
    private final SharedIndexInformer<StorageNode> nodes;
    private final SharedIndexInformer<Session> sessions;
    private final SharedIndexInformer<Node> hosts;
    private final Provisioning provisioning = new Provisioning();
    private final Standings standings = new Standings();
    private final List<Toleration> tolerations;
    private final Consumer<String> wake;
    private final Map<String, Long> firstWatchedEpochs = new ConcurrentHashMap<>();
    private volatile Instant watchingSince = Times.MONOTONIC.instant();

    /// @param tolerations the taints that a node may have, and still become a storage node
    /// @param wake asks for a pass over the named volume
    ClusterView(KubernetesClient client, List<Toleration> tolerations, Consumer<String> wake) {
        this.tolerations = tolerations;
        this.wake = wake;
        volumes = Api.informer(client.resources(Volume.class));
        Api.beforeEachList(volumes, () -> {
            watchingSince = Times.MONOTONIC.instant();
            firstWatchedEpochs.clear();
        });
        replicas = Api.informer(client.resources(Replica.class));
        nodes = Api.informer(client.resources(StorageNode.class));
        sessions = Api.informer(client.resources(Session.class));
        hosts = Api.informer(client.nodes());
        volumes.addIndexers(Map.of(
                BY_ID, volume -> volume.id().stream().toList(),
                WANTING, volume -> keyIf(wanting(volume), WANTING)));
        replicas.addIndexers(Map.of(
                BY_VOLUME, replica -> List.of(replica.getSpec().volume()),
                KEPT_ON,
                        replica ->
                                keyIf(keptBytes(replica) > 0, replica.getSpec().node()),
                DELETING, replica -> keyIf(replica.isMarkedForDeletion(), DELETING)));
        Api.listen(volumes, this::volumeChanged, this::volumeDeleted);
        Api.listen(replicas, (_, replica) -> replicaChanged(replica), this::replicaChanged);
        Api.listen(nodes, this::nodeChanged, _ -> wakeAll());
        Api.listen(hosts, this::hostChanged, _ -> {});
    }

    /// Returns once everything has been listed: an empty view would look like a cluster that has lost its nodes.
    void start() {
        Stream.of(volumes, replicas, nodes, sessions, hosts)
                .map(informer -> informer.start().toCompletableFuture())
                .toList()
                .forEach(CompletableFuture::join);
        volumes.getStore().list().forEach(volume -> volume.authority().ifPresent(provisioning::record));
    }

    void onReplicaChange(Consumer<Replica> listener) {
        Api.listen(replicas, (_, replica) -> listener.accept(replica), _ -> {});
    }

    SharedWatches shared() {
        return new SharedWatches(volumes, nodes, hosts);
    }

    SharedIndexInformer<Replica> replicaInformer() {
        return replicas;
    }

    /// The names of the Volumes that have this ID.
    List<String> holdersOf(String volumeId) {
        return volumes.getIndexer().indexKeys(BY_ID, volumeId);
    }

    Provisioning provisioning() {
        return provisioning;
    }

    Standings standings() {
        return standings;
    }

    Optional<Volume> volume(String name) {
        return Optional.ofNullable(volumes.getStore().getByKey(name));
    }

    Optional<Replica> replica(String name) {
        return Optional.ofNullable(replicas.getStore().getByKey(name));
    }

    Optional<StorageNode> node(String name) {
        return Optional.ofNullable(nodes.getStore().getByKey(name));
    }

    /// Those of an earlier volume with this name are among them.
    List<Replica> replicasOf(String volume) {
        return replicas.getIndexer().byIndex(BY_VOLUME, volume);
    }

    List<ReplicaReport> reportsOf(String volume) {
        return replicasOf(volume).stream()
                .flatMap(replica -> replica.report().stream())
                .toList();
    }

    List<Replica> deletingReplicas() {
        return replicas.getIndexer().byIndex(DELETING, DELETING);
    }

    List<StorageNode> nodes() {
        return nodes.getStore().list();
    }

    List<Session> sessions() {
        return sessions.getStore().list();
    }

    Optional<StorageNode.Attachment> attachment(Authority authority) {
        return Optional.ofNullable(authority.attachment())
                .flatMap(attachment -> node(attachment.node()).stream()
                        .flatMap(node -> node.statusOrEmpty().attachments().stream())
                        .filter(report -> report.attachmentId().equals(attachment.id()))
                        .findFirst());
    }

    /// A node counts once its agent has described it in full.
    List<NodeFacts> nodeFacts() {
        return nodes().stream()
                .flatMap(node -> node.statusOrEmpty().ready().map(ready -> facts(node, ready)).stream())
                .toList();
    }

    NodeReports nodeReports(List<StorageNode> reporters, Optional<String> volumeId, long epoch) {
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
        return new NodeReports(testimonies, unreachable, Times.toWall(watchingSince), firstEpoch);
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
        return Taints.reserving(host, tolerations)
                .filter(_ -> disks.stream().allMatch(disk -> disk.provisionedBytes() == 0))
                .map(orders::closedBy)
                .orElse(orders);
    }

    /// What the other directories on its filesystem were promised, or keep, is not there for this one either.
    private long provisionedBytes(StorageNode node, StorageNode.Disk disk) {
        String name = node.getMetadata().getName();
        long bytes = 0;
        for (StorageNode.Disk sharer : disk.sharers(node.statusOrEmpty().disks())) {
            bytes += provisioning.bytesOn(name, sharer.id()) + (sharer.equals(disk) ? 0 : sharer.retiredBytes());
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

    private void volumeChanged(@Nullable Volume before, Volume volume) {
        volume.authority().ifPresent(provisioning::record);
        if (before != null && members(volume) < members(before)) {
            wakeWanting();
        }
    }

    private void volumeDeleted(Volume volume) {
        volume.id().ifPresent(provisioning::forget);
        wakeWanting();
    }

    private void replicaChanged(Replica replica) {
        wake.accept(replica.getSpec().volume());
        if (keptBytes(replica) > 0) {
            wakeWanting();
        }
    }

    private void nodeChanged(@Nullable StorageNode before, StorageNode node) {
        StorageNode.Status now = node.statusOrEmpty();
        if (before == null || !outline(before).equals(outline(node))) {
            wakeAll();
            return;
        }
        StorageNode.Status earlier = before.statusOrEmpty();
        wakeAttached(now.attachments(), earlier.attachments());
        wakeAttached(earlier.attachments(), now.attachments());
        Set<HeldVolume> heard = Set.copyOf(earlier.heldVolumes());
        now.heldVolumes().stream()
                .filter(held -> !heard.contains(held))
                .forEach(held -> wakeIndexed(BY_ID, held.volumeId()));
        if (!now.disks().equals(earlier.disks())) {
            wakeWanting();
        }
    }

    private void hostChanged(@Nullable Node before, Node host) {
        if (!labels(before).equals(labels(host))
                || !Taints.reserving(before, tolerations).equals(Taints.reserving(host, tolerations))) {
            wakeWanting();
        }
    }

    private static Map<String, String> labels(@Nullable HasMetadata object) {
        return object == null
                ? Map.of()
                : requireNonNullElse(object.getMetadata().getLabels(), Map.of());
    }

    /// What rarely changes about a node, and may matter to any volume.
    private static List<?> outline(StorageNode node) {
        StorageNode.Status status = node.statusOrEmpty();
        return List.of(
                node.getSpec(),
                labels(node),
                status.conditions(),
                status.unreachablePeers(),
                status.disks().stream().map(StorageNode.Disk::id).toList());
    }

    private void wakeAttached(List<StorageNode.Attachment> reports, List<StorageNode.Attachment> except) {
        Set<StorageNode.Attachment> unchanged = Set.copyOf(except);
        reports.stream()
                .filter(report -> !unchanged.contains(report))
                .forEach(report -> wakeIndexed(BY_ID, report.volumeId()));
    }

    private void wakeWanting() {
        wakeIndexed(WANTING, WANTING);
    }

    private void wakeIndexed(String index, String key) {
        volumes.getIndexer().indexKeys(index, key).forEach(wake);
    }

    private void wakeAll() {
        volumes.getStore().listKeys().forEach(wake);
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

    private static long keptBytes(Replica replica) {
        StoreReport report = replica.statusOrEmpty().report();
        return report == null ? 0 : report.keptBytes();
    }

    private static List<String> keyIf(boolean indexed, String key) {
        return indexed ? List.of(key) : List.of();
    }
}
