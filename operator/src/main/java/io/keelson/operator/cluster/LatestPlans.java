package io.keelson.operator.cluster;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.keelson.authority.Authority;
import io.keelson.authority.maintenance.VolumeSummary;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Sightings;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.kube.Informer;
import io.keelson.operator.controller.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/// The latest plan of each volume. The phases in the API server would not do: when many volumes change at once, they
/// are written late.
public final class LatestPlans {
    private static final Duration PLAN_TIMEOUT = Duration.ofMinutes(1);

    private final Map<String, Plan> plans = new ConcurrentHashMap<>();
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private final Clock clock;
    private final Sightings<NotReady> sightings;
    private @Nullable Instant incompleteSince;

    /// The stored time tells one outage from the next.
    private record NotReady(String volumeUid, String since) {
        static Optional<NotReady> of(Volume volume) {
            return Conditions.of(volume, Plan.ConditionType.READY)
                    .filter(ready -> !ready.holds())
                    .map(ready -> new NotReady(volume.getMetadata().getUid(), ready.lastTransitionTime()));
        }
    }

    public LatestPlans(Informer<Volume> volumes, Clock clock) {
        this.clock = clock;
        sightings = new Sightings<>(clock::nanos);
        volumes.onDelete(volume -> volume.id().ifPresent(plans::remove));
    }

    public void onChange(Runnable listener) {
        listeners.add(listener);
    }

    /// @param plan one whose authority is in the API server
    public void note(Plan plan) {
        Authority authority = plan.authority();
        if (authority != null) {
            plans.put(authority.volumeId(), plan);
            listeners.forEach(Runnable::run);
        }
    }

    /// Absent until every volume has had a pass, since one that is left out would seem to need no node.
    public Optional<List<VolumeSummary>> summaries(List<Volume> volumes) {
        sightings.observe(
                volumes.stream().flatMap(volume -> NotReady.of(volume).stream()).toList());
        var summaries = new ArrayList<VolumeSummary>();
        for (Volume volume : volumes) {
            boolean finalized = volume.isMarkedForDeletion() && !volume.hasFinalizer(Names.FINALIZER);
            if (volume.id().isEmpty() || volume.released() || finalized) {
                continue;
            }
            Optional<Plan> plan = volume.id().map(plans::get);
            if (plan.isEmpty()) {
                failIfOverdue(volume);
                return Optional.empty();
            }
            summaries.add(new VolumeSummary(plan.get(), notReadySince(volume)));
        }
        incompleteSince = null;
        return Optional.of(summaries);
    }

    private void failIfOverdue(Volume unplanned) {
        incompleteSince = requireNonNullElse(incompleteSince, clock.monotonic());
        if (clock.monotonic().isAfter(incompleteSince.plus(PLAN_TIMEOUT))) {
            throw new IllegalStateException(
                    "this operator cannot plan the volume %s. Its events may say why".formatted(nameOf(unplanned)));
        }
    }

    /// By this operator's clock.
    private @Nullable Instant notReadySince(Volume volume) {
        return NotReady.of(volume)
                .map(found -> sightings.began(found, Instant.parse(found.since()), clock.now()))
                .orElse(null);
    }
}
