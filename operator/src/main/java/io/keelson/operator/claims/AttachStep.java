package io.keelson.operator.claims;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.Condition;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.operator.cluster.Conditions;
import java.util.Optional;
import java.util.stream.Stream;

/// What comes next for a VolumeAttachment that is wanted.
sealed interface AttachStep {
    /// Something is under way that needs no person.
    record Wait() implements AttachStep {}

    record Refuse(String message) implements AttachStep {}

    /// Become the volume's holder, or put right what says so.
    record Take() implements AttachStep {}

    record Confirm(String volumeId, String attachmentId) implements AttachStep {}

    static AttachStep decide(VolumeAttachment attachment, Volume volume) {
        String name = nameOf(volume);
        String node = attachment.getSpec().getNodeName();
        Optional<String> attachTo = volume.wantedNode();
        Optional<VolumeStatus.Attachment> granted = volume.attachment();
        if (Attacher.holds(attachment, volume)) {
            if (!Attacher.isOnRecord(attachment, volume)) {
                return new Take();
            }
            return granted.filter(found -> found.node().equals(node) && found.uri() != null)
                    .<AttachStep>map(found -> new Confirm(volume.id().orElseThrow(), found.id()))
                    .orElseGet(() -> trouble(volume));
        }
        if (volume.released()) {
            return new Refuse("Volume %s is being deleted.".formatted(name));
        }
        if (volume.getStatus() == null || Attacher.holderName(volume).isPresent()) {
            return new Wait();
        }
        if (granted.isPresent()
                && Attacher.isConfirmed(attachment, granted.get().id())) {
            return new Take(); // Its pod has this very attachment, and only the record of that is lost.
        }
        if (attachTo.isPresent()) {
            return new Refuse("Volume %s was attached to %s by hand, and may be in use there. Clear its spec.attachTo."
                    .formatted(name, attachTo.get()));
        }
        // The last attachment must be gone first, or it could be taken for this one, device and all.
        return granted.isPresent() ? trouble(volume) : new Take();
    }

    /// An error makes Kubernetes back off, so only those are reported that will not pass in a moment.
    private static AttachStep trouble(Volume volume) {
        return Stream.of(Plan.ConditionType.ATTACHED, Plan.ConditionType.READY)
                .flatMap(type -> Conditions.of(volume, type).stream())
                .filter(Condition::needsAttention)
                .findFirst()
                .<AttachStep>map(condition -> new Refuse(condition.message()))
                .orElseGet(Wait::new);
    }
}
