package io.keelson.operator.maintenance;

import io.fabric8.kubernetes.api.model.Node;
import io.keelson.authority.NodeOrders;
import io.keelson.crds.NodeUse;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Words;
import java.util.HashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// Reads what people have asked of a node from its StorageNode and its Node.
public final class Orders {
    /// The autoscalers that taint a node in place of cordoning it, before they drain it.
    private static final Set<String> REMOVAL_TAINTS =
            Set.of("ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted");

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
        return new NodeOrders(
                Words.same(use.node(), NodeOrders.Use.class),
                disks,
                status.maintenanceOrNone().moving(),
                deleted || isCordoned(host),
                deleted);
    }

    static boolean isCordoned(@Nullable Node host) {
        return host != null
                && host.getSpec() != null
                && (Boolean.TRUE.equals(host.getSpec().getUnschedulable())
                        || host.getSpec().getTaints().stream()
                                .anyMatch(taint -> REMOVAL_TAINTS.contains(taint.getKey())));
    }
}
