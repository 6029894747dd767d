package io.keelson.operator.maintenance;

import io.keelson.authority.Authority;
import io.keelson.authority.Plan;
import io.keelson.authority.VolumeStanding;
import io.keelson.crds.Condition;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.crds.Words;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/// The latest plan of each volume. The phases in the API server would not do: in a rush they are written late.
public final class Standings {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final Map<String, Plan> plans = new ConcurrentHashMap<>();
    private Instant complete = Instant.now();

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
            boolean letGo = volume.isMarkedForDeletion() && !volume.hasFinalizer(Names.FINALIZER);
            if (volume.id().isEmpty() || volume.released() || letGo) {
                continue;
            }
            Optional<Plan> plan = volume.id().map(plans::get);
            if (plan.isEmpty()) {
                complainIfOverdue(volume);
                return Optional.empty();
            }
            standings.add(new VolumeStanding(plan.get(), falseSince(volume, Plan.ConditionType.READY)));
        }
        complete = Instant.now();
        return Optional.of(standings);
    }

    private void complainIfOverdue(Volume unplanned) {
        if (Instant.now().isAfter(complete.plus(PATIENCE))) {
            throw new IllegalStateException("this operator cannot plan the volume %s. Its events may say why"
                    .formatted(unplanned.getMetadata().getName()));
        }
    }

    private static @Nullable Instant falseSince(Volume volume, Plan.ConditionType type) {
        return Condition.find(volume.conditions(), Words.camelCase(type))
                .filter(condition -> !condition.holds())
                .map(condition -> Instant.parse(condition.lastTransitionTime()))
                .orElse(null);
    }
}
