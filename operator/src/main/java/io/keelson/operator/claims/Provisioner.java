package io.keelson.operator.claims;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.authority.Authority;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.Condition;
import io.keelson.crds.LineageDetails;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.crds.Words;
import io.keelson.kube.Api;
import io.keelson.kube.objects.RefusalException;
import io.keelson.kube.objects.Setup;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/// Makes a Volume for a claim, and its PersistentVolume as soon as the replicas have their places and hold
/// all of the data source.
final class Provisioner {
    private static final String FAILED = "ProvisioningFailed";
    private static final List<String> SOURCE_TROUBLE = Stream.of(
                    Reason.SOURCE_MISSING,
                    Reason.SOURCE_NOT_READY,
                    Reason.RESTORE_STALLED,
                    Reason.SMALLER_THAN_SOURCE,
                    Reason.TOO_MANY_SNAPSHOTS,
                    Reason.AGENTS_TOO_OLD)
            .map(Words::camelCase)
            .toList();

    private final KubernetesClient client;
    private final ClaimView view;
    private final Notices notices;

    Provisioner(KubernetesClient client, ClaimView view, Notices notices) {
        this.client = client;
        this.view = view;
        this.notices = notices;
    }

    static boolean waitsForUs(PersistentVolumeClaim claim) {
        return isUnbound(claim)
                && Marks.annotation(claim, Marks.PROVISIONER)
                        .or(() -> Marks.annotation(claim, Marks.BETA_PROVISIONER))
                        .equals(Optional.of(Names.CSI_DRIVER));
    }

    private static boolean isUnbound(PersistentVolumeClaim claim) {
        return !claim.isMarkedForDeletion()
                && requireNonNullElse(claim.getSpec().getVolumeName(), "").isEmpty();
    }

    private static boolean isMarkedUnfinished(Volume volume) {
        return Marks.annotation(volume, Marks.UNFINISHED).isPresent() && !volume.isMarkedForDeletion();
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
                        .flatMap(name -> ClaimView.find(view.classes, name))
                        .filter(found -> !Reclaimer.DELETE.equals(found.getReclaimPolicy()))
                        .isPresent();
    }

    /// @param name of the Volume and the PersistentVolume, which may not exist yet
    void pass(String name) {
        Optional<Volume> volume = ClaimView.find(view.volumes, name);
        Optional<PersistentVolumeClaim> claim = view.claimOf(name).filter(Provisioner::waitsForUs);
        if (claim.isEmpty() || ClaimView.find(view.persistentVolumes, name).isPresent()) {
            volume.filter(Provisioner::isMarkedUnfinished).ifPresent(this::finishOrDrop);
            return;
        }
        try {
            provision(claim.get(), volume);
        } catch (RefusalException refusal) {
            notices.warn(claim.get(), FAILED, refusal.explanation());
        } catch (KubernetesClientException failure) {
            if (failure.getStatus() == null || Api.lostRace(failure)) {
                throw failure;
            }
            notices.warn(
                    claim.get(),
                    FAILED,
                    "The API server refused: " + failure.getStatus().getMessage());
            throw failure;
        }
    }

    private void provision(PersistentVolumeClaim claim, Optional<Volume> volume) throws RefusalException {
        Optional<String> source = DataSources.populatedFrom(claim);
        if (source.isPresent()) {
            notices.tell(claim, "Provisioning", "Waiting for the populator of " + source.get() + " to fill a volume.");
            return;
        }
        Order order = Order.of(claim, storageClass(claim));
        if (order.selectedNode().isEmpty()
                && "WaitForFirstConsumer".equals(order.storageClass().getVolumeBindingMode())) {
            return;
        }
        if (volume.isEmpty()) {
            begin(order);
        } else if (!volume.get().isMarkedForDeletion()) {
            follow(order, volume.get());
        }
    }

    private StorageClass storageClass(PersistentVolumeClaim claim) throws RefusalException {
        String name = Marks.annotation(claim, Marks.BETA_CLASS)
                .orElse(requireNonNullElse(claim.getSpec().getStorageClassName(), ""));
        return ClaimView.find(view.classes, name)
                .filter(found -> Names.CSI_DRIVER.equals(found.getProvisioner()))
                .orElseThrow(
                        () -> new RefusalException("There is no StorageClass '%s' with the provisioner %s. Create it."
                                .formatted(name, Names.CSI_DRIVER)));
    }

    private void begin(Order order) throws RefusalException {
        Optional<PersistentVolume> reserved = view.reservedFor(order.claim());
        if (reserved.isPresent()) {
            throw new RefusalException(
                    "PersistentVolume %s is kept for this claim, so no empty volume is made. If they are not bound, give the claim its size, class and modes. To start empty, delete that PersistentVolume."
                            .formatted(reserved.get().getMetadata().getName()));
        }
        Optional<String> bare = order.selectedNode()
                .filter(node -> ClaimView.find(view.storageNodes, node).isEmpty());
        if (bare.isPresent()) {
            Marks.annotate(client, order.claim(), Marks.SELECTED_NODE, null);
            throw new RefusalException(
                    "No Keelson agent runs on %s, so the scheduler was asked to choose again. Run an agent there, or keep the pod off that node."
                            .formatted(bare.get()));
        }
        Volume volume = order.volume(new DataSources(client, view).find(order));
        if (stillWaits(order.claim()) && Api.unlessRaceLost(client.resource(volume)::create)) {
            notices.tell(order.claim(), "Provisioning", "Creating volume " + Order.volumeName(order.claim()) + ".");
        }
    }

    private void follow(Order order, Volume volume) throws RefusalException {
        Optional<Authority> placed =
                volume.authority().filter(authority -> !authority.members().isEmpty());
        Optional<Condition> sourceTrouble = Condition.find(volume.conditions(), Condition.READY)
                .filter(condition -> SOURCE_TROUBLE.contains(condition.reason()));
        if (sourceTrouble.isPresent()) {
            throw new RefusalException("Volume %s cannot be filled. %s"
                    .formatted(
                            volume.getMetadata().getName(), sourceTrouble.get().message()));
        } else if (placed.flatMap(authority -> authority.lineage().filling()).isPresent()) {
            notices.tell(
                    order.claim(),
                    "Provisioning",
                    "Filling the volume. For its progress: kubectl get kvol "
                            + volume.getMetadata().getName());
        } else if (placed.isPresent()) {
            publish(order, placed.get(), filesystem(order, volume));
        } else if (isMarkedUnfinished(volume)
                && !volume.getSpec().equals(order.spec(volume.getSpec().source()))) {
            // The class was corrected. The next pass makes the volume anew.
            Marks.delete(client, volume);
        } else {
            Optional<Condition> obstacle = Condition.find(
                            volume.conditions(), Words.camelCase(Plan.ConditionType.PLACED))
                    .filter(condition -> !condition.holds());
            if (obstacle.isPresent()) {
                throw new RefusalException(obstacle.get().message() + " Or create StorageClass "
                        + order.storageClass().getMetadata().getName()
                        + " again with other parameters: one node needs replicas: \"1\".");
            }
        }
    }

    /// The one that the volume's data came with, if it has a source. The class's would not mount it.
    private Optional<String> filesystem(Order order, Volume volume) throws RefusalException {
        if (volume.getSpec().source() == null) {
            return Optional.empty();
        }
        Setup.Binding binding = Setup.of(volume).binding();
        return binding != null
                ? Optional.ofNullable(binding.fsType())
                : new DataSources(client, view).find(order).map(DataSources.Content::filesystem);
    }

    private void publish(Order order, Authority authority, Optional<String> filesystem) {
        PersistentVolume made = order.persistentVolume(authority, filesystem, view.topology());
        if (stillWaits(order.claim()) && Api.unlessRaceLost(client.resource(made)::create)) {
            notices.tell(order.claim(), "ProvisioningSucceeded", "Provisioned volume " + authority.volumeName() + ".");
        }
    }

    private boolean stillWaits(PersistentVolumeClaim claim) {
        return liveClaim(Cache.metaNamespaceKeyFunc(claim), Order.volumeName(claim))
                .filter(Provisioner::waitsForUs)
                .isPresent();
    }

    /// The claim is read before the PersistentVolume, which is made only while the claim waits.
    private void finishOrDrop(Volume volume) {
        String name = volume.getMetadata().getName();
        Optional<PersistentVolumeClaim> claim = Marks.annotation(volume, Names.CLAIM_ANNOTATION)
                .or(() -> view.claimOf(name).map(Cache::metaNamespaceKeyFunc))
                .flatMap(key -> liveClaim(key, name));
        if (client.persistentVolumes().withName(name).get() != null
                || mayHoldWantedData(volume)
                || claim.filter(found -> name.equals(found.getSpec().getVolumeName()))
                        .isPresent()) {
            Marks.annotate(client, volume, Marks.UNFINISHED, null);
        } else if (name.startsWith(Order.NAME_PREFIX)
                && claim.filter(Provisioner::isUnbound).isEmpty()) {
            Marks.delete(client, volume);
        }
    }

    private Optional<PersistentVolumeClaim> liveClaim(String key, String volumeName) {
        String[] parts = key.split("/", 2);
        return Optional.of(parts)
                .filter(_ -> parts.length == 2)
                .map(_ -> client.persistentVolumeClaims()
                        .inNamespace(parts[0])
                        .withName(parts[1])
                        .get())
                .filter(claim -> Order.volumeName(claim).equals(volumeName));
    }
}
