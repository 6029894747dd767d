package io.keelson.operator.cluster;

import static io.keelson.kube.objects.Metadata.labelsOf;
import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Toleration;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.plan.NodeFacts;
import io.keelson.authority.plan.NodeOrders;
import io.keelson.authority.plan.NodeReports;
import io.keelson.crds.Condition;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.crds.StoreReport;
import io.keelson.crds.Volume;
import io.keelson.kube.Informer;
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

/// What the planner is told of the nodes: their disks, the space that is promised on them, and what they report.
public final class NodeInventory {
    private static final String ZONE_LABEL = "topology.kubernetes.io/zone";

    public final ProvisionedSpace space = new ProvisionedSpace();
    private final ClusterView view;
    private final List<Toleration> tolerations;
    private final Clock clock;
    private final Informer.Index<Replica> keptByNode;
    private final Map<String, Long> firstWatchedEpochs = new ConcurrentHashMap<>();
    private volatile Instant watchingSince;

    /// @param tolerations the taints that a node may have, and still become a storage node
    public NodeInventory(ClusterView view, List<Toleration> tolerations, Clock clock) {
        this.view = view;
        this.tolerations = tolerations;
        this.clock = clock;
        keptByNode = view.replicas.index(
                replica -> Optional.of(replica.getSpec().node()).filter(_ -> keptBytes(replica) > 0));
        watchingSince = clock.monotonic();
        view.volumes.beforeEachList(() -> {
            watchingSince = clock.monotonic();
            firstWatchedEpochs.clear();
        });
        // A new listener is told of all that exists, but the first placement may come sooner.
        List<Volume> listed = view.volumes.list();
        listed.forEach(volume -> volume.authority().ifPresent(space::record));
        view.volumes.listen(
                (_, volume) -> volume.authority().ifPresent(space::record),
                volume -> volume.id().ifPresent(space::forget));
        listed.stream()
                .flatMap(volume -> volume.id().stream())
                .filter(id -> view.holdersOf(id).isEmpty())
                .forEach(space::forget);
    }

    /// A node counts once its agent has described it in full.
    public List<NodeFacts> nodeFacts() {
        return view.storageNodes.list().stream()
                .flatMap(node -> node.statusOrEmpty().ready().map(ready -> facts(node, ready)).stream())
                .toList();
    }

    public NodeReports nodeReports(List<StorageNode> reporters, Optional<String> volumeId, long epoch) {
        var held = new ArrayList<HeldVolumeReport>();
        var unreachable = new HashMap<String, List<String>>();
        for (StorageNode node : reporters) {
            unreachable.put(nameOf(node), node.statusOrEmpty().unreachablePeers());
            volumeId.ifPresent(id -> held.addAll(node.heldVolumeReports(id::equals)));
        }
        long firstEpoch = volumeId.map(id -> firstWatchedEpochs.computeIfAbsent(id, _ -> epoch))
                .orElse(0L);
        return new NodeReports(held, unreachable, clock.toWall(watchingSince), firstEpoch);
    }

    private NodeFacts facts(StorageNode node, Condition ready) {
        String name = nameOf(node);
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
        Node host = view.hosts.get(name).orElse(null);
        var labels = new HashMap<>(labelsOf(host));
        labels.putAll(labelsOf(node));
        return new NodeFacts(
                name,
                requireNonNullElse(spec.zone(), labels.getOrDefault(ZONE_LABEL, "")),
                labels,
                ready.holds() ? null : Instant.parse(ready.lastTransitionTime()),
                disks,
                spec.versions().protocol(),
                spec.versions().authority(),
                orders(node, host, disks));
    }

    /// Agents run on tainted nodes so that their pods can have volumes. Only one that stores already takes replicas.
    private NodeOrders orders(StorageNode node, @Nullable Node host, List<NodeFacts.DiskFacts> disks) {
        NodeOrders orders = Orders.of(node, host);
        boolean empty = disks.stream().allMatch(disk -> disk.provisionedBytes() == 0);
        return empty ? reservingTaint(host).map(orders::closedBy).orElse(orders) : orders;
    }

    /// The key of a taint that keeps the node from a first replica.
    public Optional<String> reservingTaint(@Nullable Node host) {
        return Taints.reserving(host, tolerations);
    }

    /// What the other directories on its filesystem were promised, or keep, is not there for this one either.
    private long provisionedBytes(StorageNode node, StorageNode.Disk disk) {
        long bytes = 0;
        for (StorageNode.Disk sharer : disk.sharers(node.statusOrEmpty().disks())) {
            bytes += space.bytesOn(nameOf(node), sharer.id()) + (sharer.equals(disk) ? 0 : sharer.retiredBytes());
        }
        return bytes;
    }

    private List<NodeFacts.KeptStore> keptOn(String node, StorageNode.Disk disk) {
        return keptByNode.get(node).stream()
                .filter(replica -> Path.of(
                                requireNonNullElse(replica.statusOrEmpty().path(), ""))
                        .startsWith(disk.path()))
                .map(replica ->
                        new NodeFacts.KeptStore(replica.getSpec().volumeId(), nameOf(replica), keptBytes(replica)))
                .toList();
    }

    /// What a retired store still takes up.
    public static long keptBytes(Replica replica) {
        StoreReport report = replica.statusOrEmpty().report();
        return report == null ? 0 : report.keptBytes();
    }
}
