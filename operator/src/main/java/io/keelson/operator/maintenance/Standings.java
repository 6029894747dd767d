package io.keelson.operator.maintenance;

import io.keelson.authority.Authority;
import io.keelson.authority.Plan;
import io.keelson.authority.VolumeStanding;
import io.keelson.crds.Condition;
import io.keelson.crds.Volume;
import io.keelson.crds.Words;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/// The latest plan of each volume. The phases in the API server would not do: in a rush they are written late.
public final class Standings {
    private final Map<String, Plan> plans = new ConcurrentHashMap<>();

    /// @param plan one whose authority is in the API server
    public void note(Plan plan) {
        Authority authority = plan.authority();
        if (authority != null) {
            plans.put(authority.volumeId(), plan);
        }
    }

    void forget(Volume volume) {
        volume.id().ifPresent(plans::remove);
    }

    /// Absent until every volume has had a pass, since one that is left out would seem to need no node.
    Optional<List<VolumeStanding>> of(List<Volume> volumes) {
        var standings = new ArrayList<VolumeStanding>();
        for (Volume volume : volumes) {
            Optional<Plan> plan = volume.id().map(plans::get);
            if (volume.id().isEmpty() || volume.released()) {
                continue;
            }
            if (plan.isEmpty()) {
                return Optional.empty();
            }
            standings.add(new VolumeStanding(
                    plan.get(),
                    falseSince(volume, Plan.ConditionType.ATTACHED),
                    falseSince(volume, Plan.ConditionType.READY)));
        }
        return Optional.of(standings);
    }

    private static @Nullable Instant falseSince(Volume volume, Plan.ConditionType type) {
        return Condition.find(volume.conditions(), Words.camelCase(type))
                .filter(condition -> !condition.holds())
                .map(condition -> Instant.parse(condition.lastTransitionTime()))
                .orElse(null);
    }
}
