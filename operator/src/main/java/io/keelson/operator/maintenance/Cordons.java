package io.keelson.operator.maintenance;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Pod;
import io.keelson.operator.cluster.Conditions;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// The [MaintenanceRecord]'s entry on drains: how far each cordoned node is, and which of them may go next.
record Cordons(Map<String, Cordon> nodes, Offer offer) {
    static final Cordons NONE = new Cordons(Map.of(), Offer.NONE);

    /// @param guard the UID of the one that has been seen to run
    /// @param begun the node has looked as if it is being drained
    /// @param released nothing holds its drain, so it counts as about to go away
    record Cordon(@Nullable String guard, boolean begun, boolean released) {
        static final Cordon NEW = new Cordon(null, false, false);
        static final Cordon RELEASED = new Cordon(null, true, true);

        Cordon next(@Nullable Pod running, boolean looksDrained) {
            String uid = running == null ? null : running.getMetadata().getUid();
            boolean draining = begun || looksDrained || (running != null && !isReady(running));
            boolean evicted = guard != null && !guard.equals(uid);
            return released || evicted || (draining && uid == null) ? RELEASED : new Cordon(uid, draining, false);
        }
    }

    Cordons {
        offer = requireNonNullElse(offer, Offer.NONE);
    }

    Set<String> select(Predicate<Cordon> wanted) {
        return nodes.entrySet().stream()
                .filter(entry -> wanted.test(entry.getValue()))
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    /// @param guards by node, from a live read
    Cordons observe(Set<String> cordoned, Set<String> lookingDrained, Map<String, Pod> guards) {
        var next = new HashMap<String, Cordon>();
        for (String node : cordoned) {
            Pod running =
                    Optional.ofNullable(guards.get(node)).filter(Guards::holds).orElse(null);
            next.put(node, nodes.getOrDefault(node, Cordon.NEW).next(running, lookingDrained.contains(node)));
        }
        return new Cordons(next, offer);
    }

    /// Takes one step towards an offer to the nodes that may go. A budget does not count a guard that is not ready,
    /// so such a node is released outright, between two offers.
    ///
    /// @param withdrawn no guard can be evicted under an earlier offer
    Cordons offerTo(Set<String> allowed, Map<String, Pod> guards, boolean withdrawn) {
        var ready = new HashMap<String, String>();
        var unready = new TreeSet<String>();
        guards.forEach((node, guard) -> {
            if (allowed.contains(node) && Guards.holds(guard)) {
                if (isReady(guard)) {
                    ready.put(node, guard.getMetadata().getUid());
                } else {
                    unready.add(node);
                }
            }
        });
        if (offer.open()) {
            return unready.isEmpty() && ready.equals(offer.guards()) ? this : new Cordons(nodes, offer.closed());
        }
        if (!withdrawn) {
            return this;
        }
        if (unready.isEmpty()) {
            return new Cordons(nodes, Offer.to(ready));
        }
        var next = new HashMap<>(nodes);
        next.put(unready.first(), Cordon.RELEASED);
        return new Cordons(next, Offer.NONE);
    }

    private static boolean isReady(Pod guard) {
        return Conditions.holds(guard, "Ready");
    }
}
