package io.keelson.operator.cluster;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeSpec;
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
        boolean allowed = drain != null && drain.phase() == Maintenance.DrainPhase.Allowed;
        var draining = new NodeOrders.Drain(drain != null, allowed, isComingBack(host), maintenance.displaced());
        NodeOrders.Use nodeUse = Words.same(use.node(), NodeOrders.Use.class);
        boolean cordoned = deleted || isCordoned(host);
        return new NodeOrders(nodeUse, disks, maintenance.moving(), cordoned, deleted, draining, null);
    }

    public static boolean isCordoned(@Nullable Node host) {
        NodeSpec spec = host == null ? null : host.getSpec();
        return Taints.announceRemoval(host) || (spec != null && Boolean.TRUE.equals(spec.getUnschedulable()));
    }

    private static boolean isComingBack(@Nullable Node host) {
        return host != null
                && Stream.of(host.getMetadata().getLabels(), host.getMetadata().getAnnotations())
                        .anyMatch(marks -> "true".equalsIgnoreCase(marks.get(Drains.COMING_BACK)));
    }
}
