package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.api.model.storage.VolumeError;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.authority.Reason;
import io.keelson.crds.Handle;
import io.keelson.crds.RefusalException;
import io.keelson.crds.Times;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.crds.Words;
import io.keelson.crds.client.Api;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Turns a VolumeAttachment into a volume's `attachTo`, and its deletion into a fence.
///
/// The Volume names the one VolumeAttachment that holds it. It is taken only while it is free, and freed only after a
/// live read has shown that the holder is going, so an operator with a stale view cannot take a disk from a pod.
/// Nothing here needs the old node, its Node object or a quorum.
final class Attacher {
    private final KubernetesClient client;
    private final ClaimView view;

    Attacher(KubernetesClient client, ClaimView view) {
        this.client = client;
        this.view = view;
    }

    static Optional<String> holderName(Volume volume) {
        return Marks.annotation(volume, Marks.HOLDER).map(holder -> holder.replaceFirst("/.*", ""));
    }

    static boolean holds(VolumeAttachment attachment, Volume volume) {
        return Marks.annotation(volume, Marks.HOLDER).equals(Optional.of(mark(attachment)));
    }

    /// The attachment in the volume's authority.
    static Optional<VolumeStatus.Attachment> granted(Volume volume) {
        return Optional.ofNullable(volume.getStatus()).map(VolumeStatus::attachment);
    }

    static boolean attached(VolumeAttachment attachment) {
        return attachment.getStatus() != null
                && Boolean.TRUE.equals(attachment.getStatus().getAttached());
    }

    private static String mark(VolumeAttachment attachment) {
        return attachment.getMetadata().getName() + "/"
                + attachment.getMetadata().getUid();
    }

    /// @param name of a VolumeAttachment, which may be gone
    void pass(String name) {
        List<Volume> held = view.volumesHeldBy(name);
        Optional<VolumeAttachment> seen = ClaimView.find(view.attachments, name).filter(ClaimView::isOurs);
        boolean settled = seen.map(found -> attached(found)
                        && !found.isMarkedForDeletion()
                        && held.stream().allMatch(volume -> holds(found, volume)))
                .orElse(held.isEmpty());
        if (settled) {
            seen.filter(_ -> !held.isEmpty()).ifPresent(this::guard);
            return;
        }
        // Read after the volumes, so that it is at least as new as what they say of it.
        VolumeAttachment live =
                client.storage().v1().volumeAttachments().withName(name).get();
        List<Volume> abandoned = held.stream()
                .filter(volume -> live == null || live.isMarkedForDeletion() || !holds(live, volume))
                .toList();
        abandoned.forEach(volume -> setHolder(volume, null));
        if (abandoned.isEmpty() && live != null && ClaimView.isOurs(live)) {
            if (live.isMarkedForDeletion()) {
                finishDetach(live);
            } else if (!attached(live)) {
                attach(live);
            }
        }
    }

    /// Puts back the finalizers that an uninstall has released.
    private void guard(VolumeAttachment attachment) {
        ClaimView.persistentVolumeName(attachment)
                .flatMap(name -> ClaimView.find(view.persistentVolumes, name))
                .filter(persistentVolume -> !persistentVolume.isMarkedForDeletion())
                .ifPresent(found -> Marks.setFinalizer(client, found, Marks.ATTACHER_FINALIZER, true));
        Marks.setFinalizer(client, attachment, Marks.ATTACHER_FINALIZER, true);
    }

    private void attach(VolumeAttachment attachment) {
        try {
            PersistentVolume persistentVolume = persistentVolume(attachment);
            Volume volume = volume(persistentVolume);
            switch (AttachStep.decide(attachment, volume)) {
                case AttachStep.Wait _ -> checkHolder(volume, attachment);
                case AttachStep.Refuse(var message) -> throw new RefusalException(message);
                case AttachStep.Take _ -> {
                    Marks.setFinalizer(client, persistentVolume, Marks.ATTACHER_FINALIZER, true);
                    Marks.setFinalizer(client, attachment, Marks.ATTACHER_FINALIZER, true);
                    setHolder(volume, attachment);
                }
                case AttachStep.Confirm(var volumeId, var attachmentId) -> {
                    Map<String, @Nullable Object> status = Marks.field("attachError", null);
                    status.put("attached", true);
                    status.put("attachmentMetadata", Map.of("volumeId", volumeId, "attachmentId", attachmentId));
                    Api.mergeStatusIfUnchanged(client, attachment, status);
                }
            }
        } catch (RefusalException refusal) {
            report(attachment, refusal.explanation());
        }
    }

    private PersistentVolume persistentVolume(VolumeAttachment attachment) throws RefusalException {
        PersistentVolume found = ClaimView.persistentVolumeName(attachment)
                .map(name -> client.persistentVolumes().withName(name).get())
                .orElseThrow(() -> new RefusalException("The attachment names no PersistentVolume that exists."));
        if (found.isMarkedForDeletion()) {
            throw new RefusalException("PersistentVolume %s is being deleted, so it is not attached anew."
                    .formatted(found.getMetadata().getName()));
        }
        return found;
    }

    private Volume volume(PersistentVolume persistentVolume) throws RefusalException {
        String name = persistentVolume.getMetadata().getName();
        Handle handle = Handle.of(persistentVolume)
                .orElseThrow(() -> new RefusalException("PersistentVolume " + name + " is not Keelson's."));
        return handle.read(client)
                .orElseThrow(() -> new RefusalException(
                        "No Volume matches '%s', the volumeHandle of PersistentVolume %s. Write it as NAME or NAME/ID, where ID is the Volume's status.authority.volumeId."
                                .formatted(handle.text(), name)));
    }

    private void checkHolder(Volume volume, VolumeAttachment waiting) throws RefusalException {
        Optional<VolumeAttachment> other = holderName(volume)
                .filter(name -> !name.equals(waiting.getMetadata().getName()))
                .flatMap(name -> ClaimView.find(view.attachments, name))
                .filter(holder -> !holder.isMarkedForDeletion());
        if (other.isPresent()) {
            throw new RefusalException("Volume %s is in use on %s, and has one user at a time. Stop the pod there."
                    .formatted(
                            volume.getMetadata().getName(),
                            other.get().getSpec().getNodeName()));
        }
    }

    private void setHolder(Volume volume, @Nullable VolumeAttachment holder) {
        Map<String, @Nullable Object> annotations = Marks.field(Marks.HOLDER, holder == null ? null : mark(holder));
        // From here on it may hold data.
        annotations.put(Marks.UNFINISHED, null);
        Api.mergeIfUnchanged(
                client,
                volume,
                Map.of("annotations", annotations),
                Marks.field("attachTo", holder == null ? null : holder.getSpec().getNodeName()));
    }

    /// The finalizer comes off once the authority has dropped the attachment. An authority that is held up serves no
    /// other node either, so that need not trap a pod.
    private void finishDetach(VolumeAttachment attachment) {
        boolean pending = view.handle(attachment)
                .flatMap(handle -> handle.read(client))
                .filter(volume -> holds(attachment, volume)
                        || leaving(volume, attachment.getSpec().getNodeName()))
                .isPresent();
        if (!pending) {
            Marks.setFinalizer(client, attachment, Marks.ATTACHER_FINALIZER, false);
        }
    }

    private static boolean leaving(Volume volume, String node) {
        return volume.getSpec().attachTo() == null
                && granted(volume).filter(found -> found.node().equals(node)).isPresent()
                && volume.conditions().stream()
                        .noneMatch(condition -> condition.reason().equals(Words.camelCase(Reason.AUTHORITY_BEHIND)));
    }

    private void report(VolumeAttachment attachment, String message) {
        VolumeError shown = attachment.getStatus().getAttachError();
        if (shown == null || !message.equals(shown.getMessage())) {
            Api.mergeStatusIfUnchanged(
                    client, attachment, Map.of("attachError", Map.of("message", message, "time", Times.now())));
        }
    }
}
