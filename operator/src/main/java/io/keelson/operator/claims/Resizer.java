package io.keelson.operator.claims;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimCondition;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimConditionBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.keelson.crds.Volume;
import io.keelson.kube.objects.Handles;
import io.keelson.kube.objects.Sizes;
import io.keelson.kube.objects.Times;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.Notices;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/// Grows the Volume and the PersistentVolume of a claim that asks for more, and says on the claim how far that is.
public final class Resizer extends Controller<PersistentVolumeClaim> {
    private final ClaimView view;
    private final Notices notices;

    public Resizer(ApiClient api, ClaimView view, Notices notices, Clock clock) {
        super("expand claims", view.claims, api, clock);
        this.view = view;
        this.notices = notices;
        view.listenToPairs(
                persistentVolume -> ClaimView.claimKey(persistentVolume).ifPresent(this::wake));
    }

    @Override
    protected boolean needsPass(PersistentVolumeClaim claim) {
        return ResizeStep.asksForMore(claim);
    }

    /// Each pass makes one change, and that change brings the next pass.
    @Override
    protected void pass(PersistentVolumeClaim claim) {
        Optional<PersistentVolume> bound = view.boundTo(claim);
        bound.flatMap(Handles::of)
                .flatMap(view::volume)
                .ifPresent(volume -> resize(claim, bound.orElseThrow(), volume));
    }

    private void resize(PersistentVolumeClaim claim, PersistentVolume persistentVolume, Volume volume) {
        switch (ResizeStep.decide(claim, persistentVolume, volume)) {
            case ResizeStep.Wait _ -> {}
            case ResizeStep.Begin(var size) -> {
                String message = "Growing volume %s to %s.".formatted(nameOf(volume), size);
                mark(claim, ResizeStep.IN_PROGRESS, message, Map.of("allocatedResources", storage(size)));
                notices.tell(claim, "Resizing", message);
            }
            case ResizeStep.Ask(long sizeBytes) ->
                api.patchSpec(volume, Map.of("size", Sizes.exact(sizeBytes).toString()));
            case ResizeStep.Refuse(String message) -> {
                mark(claim, ResizeStep.INFEASIBLE, message, Map.of());
                notices.warn(claim, "VolumeResizeFailed", message);
            }
            case ResizeStep.Publish(long sizeBytes) ->
                api.patchSpec(persistentVolume, Map.of("capacity", storage(Sizes.exact(sizeBytes))));
            case ResizeStep.HandOver _ -> {
                String message = "The volume has grown. The kubelet finishes this once a pod uses the claim.";
                mark(claim, ResizeStep.NODE_PENDING, message, Map.of());
                notices.tell(claim, "FileSystemResizeRequired", message);
            }
        }
    }

    /// Sets the stage, and the one condition about resizing, unless the claim has both.
    private void mark(PersistentVolumeClaim claim, String stage, String message, Map<String, ?> more) {
        List<PersistentVolumeClaimCondition> before = claim.getStatus().getConditions();
        if (more.isEmpty()
                && stage.equals(ResizeStep.stage(claim))
                && before.stream().anyMatch(condition -> message.equals(condition.getMessage()))) {
            return;
        }
        var condition = new PersistentVolumeClaimConditionBuilder()
                .withType(ResizeStep.CONDITIONS.get(stage))
                .withStatus("True")
                .withMessage(message)
                .withLastTransitionTime(Times.format(clock.now()))
                .build();
        var fields = new HashMap<String, Object>(more);
        fields.put("allocatedResourceStatuses", Map.of(Order.STORAGE, stage));
        var others = before.stream().filter(other -> !isAboutResizing(other.getType()));
        fields.put("conditions", Stream.concat(others, Stream.of(condition)).toList());
        api.patchStatus(claim, fields);
    }

    private static Map<String, String> storage(Quantity size) {
        return Map.of(Order.STORAGE, size.toString());
    }

    private static boolean isAboutResizing(String type) {
        return ResizeStep.CONDITIONS.containsValue(type) || type.equals("NodeResizeError");
    }
}
