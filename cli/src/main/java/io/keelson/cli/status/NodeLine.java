package io.keelson.cli.status;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.cli.base.Table;
import io.keelson.crds.Condition;
import io.keelson.crds.NodeUse;
import io.keelson.crds.StorageNode;
import io.keelson.kube.objects.Sizes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/// One node of the overview.
///
/// @param freeBytes what replicas may still take
/// @param notes what is wrong or closed, in a word or two each
/// @param maintenance how an evacuation, a drain or an upgrade stands, in sentences
record NodeLine(
        String name,
        boolean ready,
        @Nullable String zone,
        String address,
        @Nullable String deviceDriver,
        long replicas,
        long capacityBytes,
        long usedBytes,
        long freeBytes,
        long provisionedBytes,
        List<String> notes,
        List<String> maintenance) {
    static final Comparator<NodeLine> WORST_FIRST = Comparator.comparing(NodeLine::ready)
            .thenComparing(node -> node.notes().isEmpty())
            .thenComparing(NodeLine::name);

    static NodeLine of(StorageNode node, long replicas) {
        StorageNode.Status status = node.statusOrEmpty();
        var notes = new ArrayList<String>();
        for (Condition condition : status.conditions()) {
            if (!condition.holds()) {
                boolean silent = condition.type().equals(Condition.READY);
                notes.add(silent ? "silent since " + condition.lastTransitionTime() : condition.reason());
            }
        }
        if (node.isReady() && !status.unreachablePeers().isEmpty()) {
            notes.add("cannot reach " + String.join(", ", status.unreachablePeers()));
        }
        NodeUse use = node.getSpec().useOrOpen();
        if (use.node() != NodeUse.Mode.Open) {
            notes.add(use.node().name());
        }
        new TreeMap<>(use.disks()).forEach((disk, mode) -> notes.add(disk + ": " + mode));
        return new NodeLine(
                nameOf(node),
                node.isReady(),
                node.getSpec().zone(),
                node.getSpec().address() + ":" + node.getSpec().port(),
                status.deviceDriver(),
                replicas,
                status.total(StorageNode.Disk::capacityBytes),
                sum(status, StorageNode.Disk::usedBytes),
                status.total(StorageNode.Disk::roomBytes),
                sum(status, StorageNode.Disk::provisionedBytes),
                notes,
                status.maintenanceOrNone().notes());
    }

    private static long sum(StorageNode.Status status, ToLongFunction<StorageNode.Disk> figure) {
        return status.disks().stream().mapToLong(figure).sum();
    }

    static Table table(List<NodeLine> nodes, boolean wide) {
        return new Table()
                .column("NODE", nodes, NodeLine::name)
                .column("STATE", nodes, node -> node.ready ? "Ready" : "NotReady")
                .column("REPLICAS", nodes, NodeLine::replicas)
                .column("USED", nodes, node -> Sizes.format(node.usedBytes))
                .column("FREE", nodes, node -> Sizes.format(node.freeBytes))
                .column("CAPACITY", nodes, node -> Sizes.format(node.capacityBytes))
                .column("PROVISIONED", nodes, node -> Sizes.format(node.provisionedBytes))
                .columnIf(wide, "ZONE", nodes, NodeLine::zone)
                .columnIf(wide, "ADDRESS", nodes, NodeLine::address)
                .columnIf(wide, "DRIVER", nodes, NodeLine::deviceDriver)
                .column("NOTE", nodes, node -> String.join("; ", node.notes));
    }
}
