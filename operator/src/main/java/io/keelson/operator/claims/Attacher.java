package io.keelson.operator.claims;

import static io.keelson.kube.objects.Metadata.annotationOf;
import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.api.model.storage.VolumeError;
import io.keelson.authority.VolumeHandle;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus.Holder;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Handles;
import io.keelson.kube.objects.RefusalException;
import io.keelson.kube.objects.Times;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Turns a VolumeAttachment into a volume's `attachTo`. [Detacher] turns its deletion into a fence.
///
/// The Volume names the one VolumeAttachment that holds it. It is taken only while it is free, and freed only after a
/// live read has shown that the holder is going, so an operator with a stale view cannot take a disk from a pod.
/// Nothing here needs the old node, its Node object or a quorum.
///
/// The holder is kept in the status, which no manifest overwrites: it is written first, and cleared last. An annotation
/// and `attachTo` repeat it, and count only where the status has none, as after a recovery or an upgrade.
public final class Attacher extends Controller<VolumeAttachment> {
    static final String HOLDER = "holder";
    private static final String ATTACHMENT_ID = "attachmentId";

    private final ClaimView view;

    public Attacher(ApiClient api, ClaimView view, Clock clock) {
        super("attach volumes", view.attachments, api, clock);
        this.view = view;
        view.listenToPairs(
                persistentVolume -> view.attachmentsOf(persistentVolume).forEach(this::wake));
        view.volumes.listen(this::volumeChanged, gone -> volumeChanged(null, gone));
    }

    static Optional<String> holderName(Volume volume) {
        return holderMark(volume).map(holder -> holder.replaceFirst("/.*", ""));
    }

    static boolean holds(VolumeAttachment attachment, Volume volume) {
        return holderMark(volume).equals(Optional.of(Holder.of(attachment).mark()));
    }

    private static Optional<String> holderMark(Volume volume) {
        return volume.holder().map(Holder::mark).or(() -> annotationOf(volume, Names.HOLDER_ANNOTATION));
    }

    /// Whether the status, the annotation and the spec all name it.
    static boolean isOnRecord(VolumeAttachment attachment, Volume volume) {
        var holder = Holder.of(attachment);
        return volume.holder().equals(Optional.of(holder))
                && annotationOf(volume, Names.HOLDER_ANNOTATION).equals(Optional.of(holder.mark()))
                && holder.node().equals(volume.getSpec().attachTo());
    }

    /// Whether the kubelet was told to use this attachment of the volume.
    static boolean isConfirmed(VolumeAttachment attachment, String attachmentId) {
        return attached(attachment)
                && attachmentId.equals(
                        attachment.getStatus().getAttachmentMetadata().get(ATTACHMENT_ID));
    }

    public static boolean attached(VolumeAttachment attachment) {
        return attachment.getStatus() != null
                && Boolean.TRUE.equals(attachment.getStatus().getAttached());
    }

    private static boolean isSettled(VolumeAttachment attachment, Volume volume) {
        var confirmed = volume.attachment().filter(found -> isConfirmed(attachment, found.id()));
        return !attachment.isMarkedForDeletion() && isOnRecord(attachment, volume) && confirmed.isPresent();
    }

    private void volumeChanged(@Nullable Volume before, Volume volume) {
        Optional.ofNullable(before).flatMap(Attacher::holderName).ifPresent(this::wake);
        holderName(volume).ifPresent(this::wake);
    }

    @Override
    protected boolean needsPass(VolumeAttachment attachment) {
        return ClaimView.isOurs(attachment);
    }

    /// Each pass makes one change to the Volume, and that change brings the next pass.
    @Override
    protected void pass(VolumeAttachment seen) {
        List<Volume> held = view.volumesByHolder.get(nameOf(seen));
        if (held.size() == 1 && isSettled(seen, held.getFirst())) {
            // Puts back the finalizers that an uninstall has released, or a manifest has overwritten.
            addFinalizers(seen, ClaimView.persistentVolumeName(seen).flatMap(view.persistentVolumes::get));
            return;
        }
        // Read after the volumes, so that it is at least as new as what they say of it.
        api.get(VolumeAttachment.class, nameOf(seen))
                .filter(live -> ClaimView.isOurs(live) && held.stream().allMatch(volume -> keeps(live, volume)))
                .ifPresent(live -> {
                    if (live.isMarkedForDeletion()) {
                        finishDetach(live);
                    } else {
                        attach(live);
                    }
                });
    }

    /// Whether it holds the volume, and is not going.
    static boolean keeps(VolumeAttachment attachment, Volume volume) {
        return !attachment.isMarkedForDeletion() && holds(attachment, volume);
    }

    private void addFinalizers(VolumeAttachment attachment, Optional<PersistentVolume> persistentVolume) {
        persistentVolume
                .filter(found -> !found.isMarkedForDeletion())
                .ifPresent(found -> api.setFinalizer(found, Names.ATTACHER_FINALIZER, true));
        api.setFinalizer(attachment, Names.ATTACHER_FINALIZER, true);
    }

    private void attach(VolumeAttachment attachment) {
        try {
            PersistentVolume persistentVolume = persistentVolume(attachment);
            Volume volume = volume(persistentVolume);
            switch (AttachStep.decide(attachment, volume)) {
                case AttachStep.Wait _ -> checkHolder(volume, attachment);
                case AttachStep.Refuse(var message) -> throw new RefusalException(message);
                case AttachStep.Take _ -> {
                    addFinalizers(attachment, Optional.of(persistentVolume));
                    take(volume, Holder.of(attachment));
                }
                case AttachStep.Confirm(var volumeId, var attachmentId) -> {
                    var status = new HashMap<String, @Nullable Object>(ApiClient.field("attachError", null));
                    status.put("attached", true);
                    status.put("attachmentMetadata", Map.of("volumeId", volumeId, ATTACHMENT_ID, attachmentId));
                    api.patchStatus(attachment, status);
                }
            }
        } catch (RefusalException refusal) {
            if (!attached(attachment)) {
                report(attachment, refusal.explanation());
            }
        }
    }

    private PersistentVolume persistentVolume(VolumeAttachment attachment) throws RefusalException {
        PersistentVolume found = ClaimView.persistentVolumeName(attachment)
                .flatMap(name -> api.get(PersistentVolume.class, name))
                .orElseThrow(() -> new RefusalException("The attachment names no PersistentVolume that exists."));
        if (found.isMarkedForDeletion() && !attached(attachment)) {
            throw new RefusalException(
                    "PersistentVolume %s is being deleted, so it is not attached anew.".formatted(nameOf(found)));
        }
        return found;
    }

    private Volume volume(PersistentVolume persistentVolume) throws RefusalException {
        String name = nameOf(persistentVolume);
        VolumeHandle handle = Handles.of(persistentVolume)
                .orElseThrow(() -> new RefusalException("PersistentVolume " + name + " is not Keelson's."));
        return Handles.read(api.client(), handle)
                .orElseThrow(() -> new RefusalException(
                        "No Volume matches '%s', the volumeHandle of PersistentVolume %s. Write it as NAME or NAME/ID, where ID is the Volume's status.authority.volumeId."
                                .formatted(handle.text(), name)));
    }

    private void checkHolder(Volume volume, VolumeAttachment waiting) throws RefusalException {
        Optional<VolumeAttachment> other = holderName(volume)
                .filter(name -> !name.equals(nameOf(waiting)))
                .flatMap(view.attachments::get)
                .filter(holder -> !holder.isMarkedForDeletion());
        if (other.isPresent()) {
            throw new RefusalException("Volume %s is in use on %s, and has one user at a time. Stop the pod there."
                    .formatted(nameOf(volume), other.get().getSpec().getNodeName()));
        }
    }

    private void take(Volume volume, Holder holder) {
        if (volume.holder().isEmpty()) {
            api.patchStatus(volume, Map.of(HOLDER, holder));
        } else {
            repeatInSpec(api, volume, holder);
        }
    }

    static void repeatInSpec(ApiClient api, Volume volume, @Nullable Holder holder) {
        var annotation = ApiClient.field(Names.HOLDER_ANNOTATION, holder == null ? null : holder.mark());
        var spec = ApiClient.field("attachTo", holder == null ? null : holder.node());
        Api.mergeIfUnchanged(api.client(), volume, Map.of("annotations", annotation), spec);
    }

    /// The finalizer comes off once the authority has dropped the attachment. An authority that is held up serves no
    /// other node either, so that need not trap a pod.
    private void finishDetach(VolumeAttachment attachment) {
        boolean pending = view.handle(attachment)
                .flatMap(handle -> Handles.read(api.client(), handle))
                .filter(volume -> holds(attachment, volume)
                        || leaving(volume, attachment.getSpec().getNodeName()))
                .isPresent();
        if (!pending) {
            api.setFinalizer(attachment, Names.ATTACHER_FINALIZER, false);
        }
    }

    private static boolean leaving(Volume volume, String node) {
        boolean attachedThere =
                volume.attachment().filter(found -> found.node().equals(node)).isPresent();
        return volume.wantedNode().isEmpty() && attachedThere && !volume.underSurvey();
    }

    private void report(VolumeAttachment attachment, String message) {
        VolumeError shown = attachment.getStatus().getAttachError();
        if (shown == null || !message.equals(shown.getMessage())) {
            api.patchStatus(
                    attachment, Map.of("attachError", Map.of("message", message, "time", Times.format(clock.now()))));
        }
    }
}
