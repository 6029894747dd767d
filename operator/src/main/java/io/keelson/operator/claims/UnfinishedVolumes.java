package io.keelson.operator.claims;

import static io.keelson.kube.objects.Metadata.annotationOf;
import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.authority.Lineage;
import io.keelson.crds.LineageDetails;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.kube.objects.Setup;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import java.util.Optional;

/// Settles a Volume that was made for a claim: it is kept once it has its PersistentVolume, and deleted if the claim
/// goes before that.
public final class UnfinishedVolumes extends Controller<Volume> {
    private final ClaimView view;

    public UnfinishedVolumes(ApiClient api, ClaimView view, Clock clock) {
        super("finish provisioning volumes", view.volumes, api, clock);
        this.view = view;
        view.claims.listen(claim -> wake(Order.volumeName(claim)));
        view.persistentVolumes.listen(changed -> ClaimView.volumeName(changed).ifPresent(this::wake));
    }

    @Override
    protected boolean needsPass(Volume volume) {
        return isMarkedUnfinished(volume);
    }

    @Override
    protected void pass(Volume volume) {
        String name = nameOf(volume);
        boolean underWay = view.claimOf(name).filter(Provisioner::waitsForUs).isPresent()
                && view.persistentVolumes.get(name).isEmpty();
        if (!underWay) {
            finishOrDrop(volume);
        }
    }

    /// The claim is read before the PersistentVolume, which is made only while the claim waits.
    private void finishOrDrop(Volume volume) {
        String name = nameOf(volume);
        Optional<PersistentVolumeClaim> claim = annotationOf(volume, Names.CLAIM_ANNOTATION)
                .or(() -> view.claimOf(name).map(Cache::metaNamespaceKeyFunc))
                .flatMap(key -> Provisioner.liveClaim(api, key, name));
        if (api.get(PersistentVolume.class, name).isPresent()
                || mayHoldWantedData(volume)
                || claim.filter(found -> name.equals(found.getSpec().getVolumeName()))
                        .isPresent()) {
            api.annotate(volume, Annotations.UNFINISHED, null);
        } else if (name.startsWith(Order.NAME_PREFIX)
                && claim.filter(Provisioner::isUnbound).isEmpty()) {
            api.delete(volume);
        }
    }

    static boolean isMarkedUnfinished(Volume volume) {
        return annotationOf(volume, Annotations.UNFINISHED).isPresent() && !volume.isMarkedForDeletion();
    }

    /// An old copy of the object may bring the annotation back. But attaching a volume changes its spec.
    private boolean mayHoldWantedData(Volume volume) {
        boolean used =
                volume.getMetadata().getGeneration() > 1 || volume.holder().isPresent();
        return volume.soughtId().isPresent() || (volume.id().isPresent() && used) || isRetainedCopy(volume);
    }

    private boolean isRetainedCopy(Volume volume) {
        Optional<Lineage.Origin> origin = volume.lineage().map(LineageDetails::origin);
        return origin.filter(Lineage.Origin::filled).isPresent()
                && Optional.ofNullable(Setup.of(volume).binding())
                        .map(Setup.Binding::storageClass)
                        .flatMap(view.classes::get)
                        .filter(found -> !Reclaimer.DELETE.equals(found.getReclaimPolicy()))
                        .isPresent();
    }
}
