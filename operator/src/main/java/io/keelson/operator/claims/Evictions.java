package io.keelson.operator.claims;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/// Decides which pods leave a node that is not ready.
final class Evictions {
    private Evictions() {}

    /// The pods that stay, each with the reason. All others go.
    ///
    /// @param tenants the pods that have a Keelson volume and have not ended
    /// @param witnesses by the name of a volume
    static Map<Tenant, String> staying(List<Tenant> tenants, Instant lostSince, Function<String, Witnesses> witnesses) {
        var staying = new LinkedHashMap<Tenant, String>();
        List<Tenant> open =
                tenants.stream().filter(tenant -> !tenant.condemned()).toList();
        open.forEach(tenant -> ownReason(tenant, lostSince, witnesses).ifPresent(why -> staying.put(tenant, why)));
        // A fence takes the volume from every pod on the node, so pods that share one stay together.
        int before;
        do {
            before = staying.size();
            for (Tenant tenant : open) {
                staying.keySet().stream()
                        .filter(other -> !Collections.disjoint(other.volumes(), tenant.volumes()))
                        .findFirst()
                        .ifPresent(other -> staying.putIfAbsent(
                                tenant,
                                "it shares a volume with pod "
                                        + other.pod().getMetadata().getName() + ", which stays"));
            }
        } while (staying.size() > before);
        return staying;
    }

    /// The pods that share a volume with one whose eviction was decided. They lose that volume, so they go too.
    static List<Tenant> draggedAlong(List<Tenant> tenants) {
        var going = new ArrayList<>(tenants.stream().filter(Tenant::condemned).toList());
        for (int index = 0; index < going.size(); index++) {
            Tenant decided = going.get(index);
            tenants.stream()
                    .filter(tenant ->
                            !going.contains(tenant) && !Collections.disjoint(tenant.volumes(), decided.volumes()))
                    .toList()
                    .forEach(going::add);
        }
        return going.stream().filter(tenant -> !tenant.condemned()).toList();
    }

    private static Optional<String> ownReason(Tenant tenant, Instant lostSince, Function<String, Witnesses> witnesses) {
        if (tenant.optsOut()) {
            return Optional.of("it opts out with " + Marks.EVICT);
        }
        if (!tenant.unfenced().isEmpty()) {
            return Optional.of(
                    "Keelson cannot fence its volume " + tenant.unfenced().getFirst());
        }
        if (tenant.cameAfter(lostSince)) {
            // Its successor would be put there too, without end.
            return Optional.of("it was put there after the node was lost");
        }
        return tenant.volumes().stream()
                .flatMap(volume -> switch (witnesses.apply(volume)) {
                    case STILL_ANSWERS -> Stream.of("the node's agent still answers its peers");
                    case TOO_FEW -> Stream.of("too few replicas of " + volume + " are left on other nodes");
                    case GONE -> Stream.<String>empty();
                })
                .findFirst();
    }
}
