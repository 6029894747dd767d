package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.authority.VolumeHandle;
import io.keelson.crds.LineageDetails;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Handles;
import io.keelson.kube.objects.Setup;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.Edits;
import io.keelson.operator.controller.Requeue;
import java.util.Optional;

/// Settles a Volume that was made for a claim: it is kept once it has its PersistentVolume, and deleted if the claim
/// goes before that.
public final class UnfinishedVolumes extends Controller<Volume> {
    private final KubernetesClient client;
    private final ClaimView view;

    public UnfinishedVolumes(KubernetesClient client, ClaimView view, Clock clock) {
        super("finish provisioning volumes", view.volumes(), clock);
        this.client = client;
        this.view = view;
    }

    @Override
    protected void watch() {
        Api.listen(view.claims(), claim -> wake(Order.volumeName(claim)));
        Api.listen(
                view.persistentVolumes(),
                changed -> Handles.of(changed).map(VolumeHandle::name).ifPresent(this::wake));
    }

    @Override
    protected boolean needsPass(Volume volume) {
        return isMarkedUnfinished(volume);
    }

    @Override
    protected Requeue pass(Volume volume) {
        String name = volume.getMetadata().getName();
        boolean underWay = view.claimOf(name).filter(Provisioner::waitsForUs).isPresent()
                && Api.cached(view.persistentVolumes(), name).isEmpty();
        if (isMarkedUnfinished(volume) && !underWay) {
            finishOrDrop(volume);
        }
        return Requeue.ON_EVENT;
    }

    /// The claim is read before the PersistentVolume, which is made only while the claim waits.
    private void finishOrDrop(Volume volume) {
        String name = volume.getMetadata().getName();
        Optional<PersistentVolumeClaim> claim = Annotations.find(volume, Names.CLAIM_ANNOTATION)
                .or(() -> view.claimOf(name).map(Cache::metaNamespaceKeyFunc))
                .flatMap(key -> Provisioner.liveClaim(client, key, name));
        if (client.persistentVolumes().withName(name).get() != null
                || mayHoldWantedData(volume)
                || claim.filter(found -> name.equals(found.getSpec().getVolumeName()))
                        .isPresent()) {
            Edits.annotate(client, volume, Annotations.UNFINISHED, null);
        } else if (name.startsWith(Order.NAME_PREFIX)
                && claim.filter(Provisioner::isUnbound).isEmpty()) {
            Edits.delete(client, volume);
        }
    }

    static boolean isMarkedUnfinished(Volume volume) {
        return Annotations.find(volume, Annotations.UNFINISHED).isPresent() && !volume.isMarkedForDeletion();
    }

    /// An old copy of the object may bring the annotation back. But attaching a volume changes its spec.
    private boolean mayHoldWantedData(Volume volume) {
        boolean used =
                volume.getMetadata().getGeneration() > 1 || volume.holder().isPresent();
        return volume.soughtId().isPresent() || (volume.id().isPresent() && used) || isRetainedCopy(volume);
    }

    private boolean isRetainedCopy(Volume volume) {
        return volume.lineage()
                        .map(LineageDetails::origin)
                        .filter(LineageDetails.Origin::filled)
                        .isPresent()
                && Optional.ofNullable(Setup.of(volume).binding())
                        .map(Setup.Binding::storageClass)
                        .flatMap(name -> Api.cached(view.classes(), name))
                        .filter(found -> !Reclaimer.DELETE.equals(found.getReclaimPolicy()))
                        .isPresent();
    }
}
