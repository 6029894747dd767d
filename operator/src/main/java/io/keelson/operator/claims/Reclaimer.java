package io.keelson.operator.claims;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.keelson.authority.VolumeHandle;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.kube.objects.Handles;
import io.keelson.kube.objects.Metadata;
import io.keelson.kube.objects.Setup;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.Notices;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/// Looks after a PersistentVolume: its finalizers, the claim that its Volume records, and the reclaim policy.
public final class Reclaimer extends Controller<PersistentVolume> {
    static final String DELETE = "Delete";

    private final ClaimView view;
    private final Notices notices;

    public Reclaimer(ApiClient api, ClaimView view, Notices notices, Clock clock) {
        super("reclaim volumes", view.persistentVolumes, api, clock);
        this.view = view;
        this.notices = notices;
        view.listenToPairs(this::wake);
        view.attachments.listen(
                attachment -> ClaimView.persistentVolumeName(attachment).ifPresent(this::wake));
    }

    /// Whether the claim is gone and the policy says that the data goes too.
    public static boolean ordersDeletion(PersistentVolume persistentVolume) {
        return deletes(persistentVolume)
                && inPhase(persistentVolume, "Released")
                && (!persistentVolume.isMarkedForDeletion()
                        || persistentVolume.hasFinalizer(Names.PROVISIONER_FINALIZER));
    }

    private static boolean deletes(PersistentVolume persistentVolume) {
        return DELETE.equals(persistentVolume.getSpec().getPersistentVolumeReclaimPolicy());
    }

    private static boolean inPhase(PersistentVolume persistentVolume, String phase) {
        return persistentVolume.getStatus() != null
                && phase.equals(persistentVolume.getStatus().getPhase());
    }

    @Override
    protected boolean needsPass(PersistentVolume persistentVolume) {
        return Handles.of(persistentVolume).isPresent();
    }

    /// Each pass makes one change, and that change brings the next pass.
    @Override
    protected void pass(PersistentVolume persistentVolume) {
        VolumeHandle handle = Handles.of(persistentVolume).orElseThrow();
        boolean marked = persistentVolume.isMarkedForDeletion();
        boolean unattached = view.attachmentsOf(persistentVolume).isEmpty();
        if (marked && unattached && persistentVolume.hasFinalizer(Names.ATTACHER_FINALIZER)) {
            api.setFinalizer(persistentVolume, Names.ATTACHER_FINALIZER, false);
        } else if (unattached && ordersDeletion(persistentVolume)) {
            reclaim(persistentVolume, handle);
        } else if (!deletes(persistentVolume)
                || (marked && persistentVolume.getSpec().getClaimRef() == null)) {
            // One that was unbound by hand is never released, and so would never go.
            api.setFinalizer(persistentVolume, Names.PROVISIONER_FINALIZER, false);
        } else if (!marked && inPhase(persistentVolume, "Bound")) {
            api.setFinalizer(persistentVolume, Names.PROVISIONER_FINALIZER, true);
        }
        view.volume(handle).ifPresent(this::recordClaim);
    }

    /// The PersistentVolume goes once the deletion is granted. Snapshots, or a store on a node that is away, hold up
    /// only the Volume.
    private void reclaim(PersistentVolume seen, VolumeHandle handle) {
        Optional<Volume> named = Handles.read(api.client(), new VolumeHandle(handle.name(), null));
        if (named.filter(Volume::recovering).isPresent()) {
            return; // Deleting it now would leave its stores, and the order would be forgotten.
        }
        Optional<Volume> volume = named.filter(found -> Handles.means(handle, found))
                .filter(found -> !found.released() && !found.discarded());
        if (volume.filter(found -> !found.hasFinalizer(Names.FINALIZER)).isPresent()) {
            return; // So would deleting it before its finalizer is put back.
        }
        if (!api.isUnchanged(seen)) {
            return;
        }
        if (volume.isPresent()) {
            obstacle(volume.get())
                    .ifPresentOrElse(
                            obstacle -> notices.warn(seen, "VolumeFailedDelete", obstacle),
                            () -> api.delete(volume.get()));
        } else if (seen.isMarkedForDeletion()) {
            api.setFinalizer(seen, Names.PROVISIONER_FINALIZER, false);
        } else {
            api.delete(seen);
        }
    }

    private Optional<String> obstacle(Volume volume) {
        String name = nameOf(volume);
        return naming(volume)
                .filter(other -> !ordersDeletion(other))
                .findFirst()
                .map(other ->
                        "Volume %s is kept while PersistentVolume %s names it too. Delete that one to go on, or set this one's policy to Retain."
                                .formatted(name, nameOf(other)));
    }

    /// The first of the bound PersistentVolumes decides, so that two of them do not take turns.
    /// One that is released and kept says so, or a recovery would give its data to the next claim of that name.
    private void recordClaim(Volume volume) {
        naming(volume)
                .filter(persistentVolume -> persistentVolume.getSpec().getClaimRef() != null)
                .filter(persistentVolume -> inPhase(persistentVolume, "Bound")
                        || (inPhase(persistentVolume, "Released") && !deletes(persistentVolume)))
                .min(Comparator.comparing(persistentVolume -> !inPhase(persistentVolume, "Bound")))
                .map(Reclaimer::annotationsFor)
                .filter(annotations ->
                        !volume.getMetadata().getAnnotations().entrySet().containsAll(annotations.entrySet()))
                .ifPresent(annotations -> api.patchMetadata(volume, Map.of("annotations", annotations)));
    }

    private static Map<String, String> annotationsFor(PersistentVolume persistentVolume) {
        var binding = Setup.Binding.of(persistentVolume, !inPhase(persistentVolume, "Bound"));
        String claim = ClaimView.claimKey(persistentVolume).orElseThrow();
        return Map.of(Names.CLAIM_ANNOTATION, claim, Names.BINDING_ANNOTATION, binding.text());
    }

    private Stream<PersistentVolume> naming(Volume volume) {
        return view.persistentVolumesByVolume.get(nameOf(volume)).stream()
                .filter(other -> Handles.of(other)
                        .filter(handle -> Handles.means(handle, volume))
                        .isPresent())
                .sorted(Comparator.comparing(Metadata::nameOf));
    }
}
