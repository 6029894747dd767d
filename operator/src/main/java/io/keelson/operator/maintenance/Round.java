package io.keelson.operator.maintenance;

import io.fabric8.kubernetes.api.model.Node;
import io.keelson.authority.maintenance.VolumeSummary;
import io.keelson.authority.plan.NodeOrders;
import io.keelson.crds.StorageNode;
import io.keelson.operator.cluster.Orders;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/// The cluster as one round of maintenance sees it. The maps are by the name of the node.
///
/// @param unrecovered the name of a volume that has a Replica there, and no authority
record Round(
        Map<String, StorageNode> nodes,
        Map<String, Node> hosts,
        Map<String, NodeOrders> orders,
        List<VolumeSummary> volumes,
        Map<String, String> unrecovered,
        Instant now) {

    Optional<StorageNode> node(String name) {
        return Optional.ofNullable(nodes.get(name));
    }

    boolean isRunning(String name) {
        return node(name).filter(StorageNode::isReady).isPresent();
    }

    boolean isCordoned(String name) {
        return Orders.isCordoned(hosts.get(name));
    }
}
