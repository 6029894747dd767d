package io.keelson.operator.maintenance;

import io.fabric8.kubernetes.api.model.Pod;
import java.util.Map;
import java.util.UUID;

/// The cordoned nodes that may each go, though not all together. While the offer is open, their guards share a budget
/// that allows one eviction, so the API server picks the first drain that asks, and a mere cordon takes nothing.
///
/// An offer never changes. It is closed, and the next is opened once no guard can be evicted under it any more.
///
/// @param guards the UID of each node's guard
record Offer(String id, Map<String, String> guards, boolean open) {
    static final Offer NONE = new Offer("", Map.of(), false);

    static Offer to(Map<String, String> guards) {
        return guards.isEmpty() ? NONE : new Offer(UUID.randomUUID().toString(), guards, true);
    }

    Offer closed() {
        return new Offer(id, guards, false);
    }

    boolean covers(Pod guard) {
        return guards.containsValue(guard.getMetadata().getUid());
    }

    /// What its guards are labelled with. Closing changes every one of them, so that the write of an operator that
    /// still takes it for open fails with a conflict.
    String label() {
        return open ? id : id + "-closed";
    }
}
