package io.keelson.operator.cluster;

import io.fabric8.kubernetes.api.model.Node;
import io.keelson.authority.maintenance.Drains;
import io.keelson.authority.plan.NodeOrders;
import io.keelson.crds.Maintenance;
import io.keelson.crds.NodeUse;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Words;
import java.util.HashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Reads what people have asked of a node from its StorageNode and its Node.
public final class Orders {
    private Orders() {}

    /// Only an agent that serves a kubelet is sure to have had a Node.
    public static NodeOrders of(StorageNode node, @Nullable Node host) {
        NodeUse use = node.getSpec().useOrOpen();
        StorageNode.Status status = node.statusOrEmpty();
        var disks = new HashMap<String, NodeOrders.Use>();
        for (StorageNode.Disk disk : status.disks()) {
            disks.put(disk.id(), Words.same(use.modeOf(disk.path()), NodeOrders.Use.class));
        }
        boolean deleted = host == null && status.deviceDriver() != null;
        Maintenance maintenance = status.maintenanceOrNone();
        Maintenance.Drain drain = maintenance.drain();
        return new NodeOrders(
                Words.same(use.node(), NodeOrders.Use.class),
                disks,
                maintenance.moving(),
                deleted || isCordoned(host),
                deleted,
                new NodeOrders.Drain(
                        drain != null,
                        drain != null && drain.phase() == Maintenance.DrainPhase.Allowed,
                        isComingBack(host),
                        maintenance.displaced()),
                null);
    }

    public static boolean isCordoned(@Nullable Node host) {
        return Taints.announceRemoval(host)
                || (host != null
                        && host.getSpec() != null
                        && Boolean.TRUE.equals(host.getSpec().getUnschedulable()));
    }

    private static boolean isComingBack(@Nullable Node host) {
        return host != null
                && Stream.of(host.getMetadata().getLabels(), host.getMetadata().getAnnotations())
                        .anyMatch(marks -> "true".equalsIgnoreCase(marks.get(Drains.COMING_BACK)));
    }
}
