package io.keelson.operator.maintenance;

import io.keelson.authority.Authority;
import io.keelson.authority.maintenance.VolumeSummary;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Sightings;
import io.keelson.crds.Condition;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.crds.Words;
import io.keelson.kube.objects.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The latest plan of each volume. The phases in the API server would not do: in a rush they are written late.
public final class Standings {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final Map<String, Plan> plans = new ConcurrentHashMap<>();
    private final Sightings<FalseCondition> sightings = new Sightings<>(System::nanoTime);
    private Instant complete = Times.MONOTONIC.instant();

    private record FalseCondition(String volumeUid, String type, String since) {
        static Optional<FalseCondition> of(Volume volume, Plan.ConditionType type) {
            return Condition.find(volume.conditions(), Words.camelCase(type))
                    .filter(condition -> !condition.holds())
                    .map(condition -> new FalseCondition(
                            volume.getMetadata().getUid(), condition.type(), condition.lastTransitionTime()));
        }
    }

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
    Optional<List<VolumeSummary>> of(List<Volume> volumes) {
        sightings.observe(volumes.stream()
                .flatMap(volume -> Stream.of(Plan.ConditionType.ATTACHED, Plan.ConditionType.READY)
                        .flatMap(type -> FalseCondition.of(volume, type).stream()))
                .toList());
        var standings = new ArrayList<VolumeSummary>();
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
            standings.add(new VolumeSummary(plan.get(), falseSince(volume, Plan.ConditionType.READY)));
        }
        complete = Times.MONOTONIC.instant();
        return Optional.of(standings);
    }

    private void complainIfOverdue(Volume unplanned) {
        if (Times.MONOTONIC.instant().isAfter(complete.plus(PATIENCE))) {
            throw new IllegalStateException("this operator cannot plan the volume %s. Its events may say why"
                    .formatted(unplanned.getMetadata().getName()));
        }
    }

    /// By this operator's clock.
    private @Nullable Instant falseSince(Volume volume, Plan.ConditionType type) {
        return FalseCondition.of(volume, type)
                .map(found -> sightings.began(found, Instant.parse(found.since()), Instant.now()))
                .orElse(null);
    }
}
