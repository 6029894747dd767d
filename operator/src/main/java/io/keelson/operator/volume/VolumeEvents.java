package io.keelson.operator.volume;

import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.crds.Words;
import io.keelson.operator.controller.Events;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/// The Events that a pass over a volume raises.
final class VolumeEvents {
    private final Events events;
    private final Set<String> toldOfFormat = ConcurrentHashMap.newKeySet();

    VolumeEvents(Events events) {
        this.events = events;
    }

    /// @param volume as it was before `status` was written
    void announce(Volume volume, Plan plan, VolumeStatus status) {
        Volume written = volume.withStatus(status);
        for (Notice notice : plan.events()) {
            events.raise(written, notice.reason().warning(), Words.camelCase(notice.reason()), notice.message());
        }
        Events.newObstacles(volume.conditions(), status.conditions())
                .forEach(condition -> events.raise(written, true, condition.reason(), condition.message()));
    }

    void newerFormat(Volume volume) {
        if (toldOfFormat.add(volume.getMetadata().getUid())) {
            events.raise(
                    volume,
                    true,
                    Words.camelCase(Reason.NEWER_FORMAT),
                    "A newer version of Keelson wrote this volume's authority, so this operator leaves it alone. Upgrade the operator.");
        }
    }
}
