package io.keelson.authority.planner;

import io.keelson.authority.Authority;
import io.keelson.authority.plan.NodeFacts;
import io.keelson.authority.plan.NodeFacts.DiskFacts;
import io.keelson.authority.plan.NodeOrders;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/// One node of a [Scene], for tests to set.
final class SceneNode {
    private final String name;
    private final String zone;
    private final List<DiskFacts> disks;

    Map<String, String> labels = Map.of();
    Instant goneSince;

    /// The newest protocol that its agent knows.
    int version = Authority.OLDEST_PROTOCOL_VERSION;

    int authorityFormat = Authority.FORMAT;

    SceneNode(String name, String zone, List<DiskFacts> disks) {
        this.name = name;
        this.zone = zone;
        this.disks = disks;
    }

    NodeFacts facts(Map<String, NodeOrders> orders) {
        return new NodeFacts(
                name,
                zone,
                labels,
                goneSince,
                disks,
                version,
                authorityFormat,
                orders.getOrDefault(name, NodeOrders.NONE));
    }
}
