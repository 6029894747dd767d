package io.keelson.authority;

import java.util.Collections;
import java.util.List;
import java.util.Map;

/// What people have asked of a node, or done to it.
///
/// @param disks by ID; a disk that is left out is open
/// @param moving the replicas whose turn it is to be evacuated. Only their moves begin, and only theirs are undone.
/// @param cordoned Kubernetes schedules no pod there, so it may be about to go away
/// @param deleted Kubernetes no longer has the node
public record NodeOrders(Use node, Map<String, Use> disks, List<String> moving, boolean cordoned, boolean deleted) {
    public static final NodeOrders NONE = new NodeOrders(Use.OPEN, Map.of(), List.of(), false, false);

    /// Each is stricter than the one before.
    public enum Use {
        OPEN,
        CLOSED,
        EVACUATE
    }

    Use useOf(String disk) {
        return Collections.max(List.of(node, disks.getOrDefault(disk, Use.OPEN)));
    }

    boolean evacuatesAnything() {
        return node == Use.EVACUATE || disks.containsValue(Use.EVACUATE);
    }
}
