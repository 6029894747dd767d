package io.keelson.operator.cluster;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.Condition;
import io.keelson.crds.Volume;
import io.keelson.crds.Words;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/// Reads the conditions of Volumes, StorageNodes and pods.
public final class Conditions {
    public static final String DISRUPTION = "DisruptionTarget";

    private Conditions() {}

    public static Optional<Condition> of(Volume volume, Plan.ConditionType type) {
        return Condition.find(volume.conditions(), Words.camelCase(type));
    }

    public static Optional<PodCondition> of(Pod pod, String type) {
        return pod.getStatus().getConditions().stream()
                .filter(condition -> type.equals(condition.getType()))
                .findFirst();
    }

    public static boolean holds(Pod pod, String type) {
        return of(pod, type).filter(found -> "True".equals(found.getStatus())).isPresent();
    }

    public static boolean isDisrupted(Pod pod, String reason) {
        return of(pod, DISRUPTION)
                .filter(found -> "True".equals(found.getStatus()) && reason.equals(found.getReason()))
                .isPresent();
    }

    public static boolean hasEnded(Pod pod) {
        return Set.of("Succeeded", "Failed").contains(pod.getStatus().getPhase());
    }

    /// The patch of a pod's status that sets one condition, and keeps those of other types.
    public static Map<String, List<?>> patch(Pod pod, Condition condition) {
        var others = pod.getStatus().getConditions().stream()
                .filter(other -> !condition.type().equals(other.getType()));
        return Map.of("conditions", Stream.concat(Stream.of(condition), others).toList());
    }
}
