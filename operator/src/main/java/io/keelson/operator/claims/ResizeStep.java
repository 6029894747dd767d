package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimStatus;
import io.fabric8.kubernetes.api.model.Quantity;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.Volume;
import io.keelson.crds.Words;
import io.keelson.kube.objects.Sizes;
import io.keelson.operator.cluster.Conditions;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// What comes next for a bound claim that asks for more than it has.
sealed interface ResizeStep {
    String IN_PROGRESS = "ControllerResizeInProgress";
    String INFEASIBLE = "ControllerResizeInfeasible";
    String NODE_PENDING = "NodeResizePending";

    /// The type of the claim's condition at each stage.
    Map<String, String> CONDITIONS = Map.of(
            IN_PROGRESS, "Resizing", INFEASIBLE, "ControllerResizeError", NODE_PENDING, "FileSystemResizePending");

    /// Nothing is asked, or the planner or the kubelet is at work.
    record Wait() implements ResizeStep {}

    /// Mark the claim as being resized to this, before anything grows: quotas count it.
    record Begin(Quantity size) implements ResizeStep {}

    /// Set the Volume's `spec.size`.
    record Ask(long sizeBytes) implements ResizeStep {}

    record Refuse(String message) implements ResizeStep {}

    /// Set the PersistentVolume's capacity.
    record Publish(long sizeBytes) implements ResizeStep {}

    /// Leave the device and the filesystem to the kubelet.
    record HandOver() implements ResizeStep {}

    static ResizeStep decide(PersistentVolumeClaim claim, PersistentVolume persistentVolume, Volume volume) {
        PersistentVolumeClaimStatus status = claim.getStatus();
        Quantity request = claim.getSpec().getResources().getRequests().get(Order.STORAGE);
        long grantedBytes = volume.authority()
                .map(authority -> authority.spec().sizeBytes())
                .orElse(0L);
        if (request == null || grantedBytes == 0 || !asksForMore(claim)) {
            return new Wait();
        }
        String stage = stage(claim);
        long wantedBytes = bytes(request);
        boolean tracked = status.getAllocatedResources().containsKey(Order.STORAGE);
        boolean allocated = !tracked || bytes(status.getAllocatedResources()) == wantedBytes;
        long capacityBytes = bytes(persistentVolume.getSpec().getCapacity());
        // The kubelet finishes one expansion before the next begins, but may never start if the claim is not in use.
        if (stage.equals("NodeResizeInProgress") || (stage.startsWith("Node") && wantedBytes <= capacityBytes)) {
            return new Wait();
        }
        if (!allocated || !stage.startsWith("Controller")) {
            return new Begin(request);
        }
        // An earlier request that did not fit must not stay behind, and take the space whenever that appears.
        if (wantedBytes > grantedBytes || volume.getSpec().sizeBytes() > grantedBytes) {
            return grow(volume, Math.max(wantedBytes, grantedBytes), grantedBytes, tracked);
        }
        return capacityBytes < grantedBytes ? new Publish(grantedBytes) : new HandOver();
    }

    /// Before Kubernetes 1.32 the API server drops the stage and the allocated size, and only the condition is left.
    static String stage(PersistentVolumeClaim claim) {
        PersistentVolumeClaimStatus status = claim.getStatus();
        return Optional.ofNullable(status.getAllocatedResourceStatuses().get(Order.STORAGE))
                .or(() -> status.getConditions().stream()
                        .flatMap(condition -> CONDITIONS.keySet().stream()
                                .filter(stage -> condition.getType().equals(CONDITIONS.get(stage))))
                        .findFirst())
                .orElse("");
    }

    static boolean asksForMore(PersistentVolumeClaim claim) {
        PersistentVolumeClaimStatus status = claim.getStatus();
        return status != null
                && "Bound".equals(status.getPhase())
                && !claim.isMarkedForDeletion()
                && bytes(claim.getSpec().getResources().getRequests()) > bytes(status.getCapacity());
    }

    /// @param mayLower whether this Kubernetes lets a claim's request be lowered
    private static ResizeStep grow(Volume volume, long wantedBytes, long grantedBytes, boolean mayLower) {
        String retry = mayLower ? " Or lower the claim's request: it must stay above the claim's capacity." : "";
        if (wantedBytes > Order.LARGEST_BYTES) {
            String advice = mayLower ? " Lower the claim's request." : "";
            return new Refuse("A volume has at most %s. It stays at %s.%s"
                    .formatted(Sizes.format(Order.LARGEST_BYTES), Sizes.format(grantedBytes), advice));
        }
        if (volume.getSpec().sizeBytes() != wantedBytes) {
            return new Ask(wantedBytes);
        }
        return Conditions.of(volume, Plan.ConditionType.ACCEPTED)
                .filter(_ -> volume.getStatus().observedGeneration()
                        == volume.getMetadata().getGeneration())
                .filter(condition -> condition.reason().equals(Words.camelCase(Reason.TOO_LITTLE_SPACE)))
                .<ResizeStep>map(condition -> new Refuse(condition.message() + retry))
                .orElseGet(Wait::new);
    }

    private static long bytes(@Nullable Map<String, Quantity> resources) {
        Quantity size = resources == null ? null : resources.get(Order.STORAGE);
        return size == null ? 0 : bytes(size);
    }

    private static long bytes(Quantity quantity) {
        return quantity.getNumericalAmount()
                .setScale(0, RoundingMode.CEILING)
                .min(BigDecimal.valueOf(Long.MAX_VALUE))
                .longValueExact();
    }
}
