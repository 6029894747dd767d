package io.keelson.operator.volume;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.authority.Authority;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.Volume;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/// The elections that this operator began. Only one operator's write succeeds, so their counts add up.
public final class ElectionCounts {
    public static final List<Reason> CAUSES = List.of(Reason.FAILOVER, Reason.HANDOVER, Reason.NEW_EPOCH);

    private final Map<Key, Long> counts = new ConcurrentHashMap<>();

    private record Key(String volume, Reason cause) {}

    /// Takes a plan that has been written. Any cause but a failover or a handover counts as a new epoch.
    ///
    /// @param volume as it was before
    void count(Volume volume, Plan plan) {
        Authority authority = plan.authority();
        long before = volume.getStatus() == null ? 0 : volume.getStatus().epoch();
        if (authority == null || authority.epoch() <= before) {
            return;
        }
        Reason cause = CAUSES.stream()
                .filter(each -> plan.events().stream().anyMatch(event -> event.reason() == each))
                .findFirst()
                .orElse(Reason.NEW_EPOCH);
        counts.merge(new Key(nameOf(volume), cause), 1L, Long::sum);
    }

    public long of(Volume volume, Reason cause) {
        return counts.getOrDefault(new Key(nameOf(volume), cause), 0L);
    }

    void forget(Volume volume) {
        CAUSES.forEach(cause -> counts.remove(new Key(nameOf(volume), cause)));
    }
}
