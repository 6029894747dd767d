package io.keelson.operator.claims;

import static io.keelson.kube.objects.Metadata.annotationOf;
import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.authority.Authority;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.Condition;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.crds.Words;
import io.keelson.kube.Api;
import io.keelson.kube.objects.RefusalException;
import io.keelson.kube.objects.Setup;
import io.keelson.operator.cluster.Conditions;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.Notices;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/// Makes a Volume for a claim, and its PersistentVolume as soon as the replicas have their places and hold
/// all of the data source.
public final class Provisioner extends Controller<PersistentVolumeClaim> {
    /// Data sources are not watched.
    private static final Duration SOURCE_POLL = Duration.ofSeconds(2);

    /// The Event that says why a claim waits must be raised again before it expires.
    private static final Duration REMINDER = Duration.ofMinutes(1);

    private static final String FAILED = "ProvisioningFailed";
    private static final List<String> SOURCE_TROUBLE = Stream.of(
                    Reason.SOURCE_MISSING,
                    Reason.SOURCE_NOT_READY,
                    Reason.RESTORE_STALLED,
                    Reason.SMALLER_THAN_SOURCE,
                    Reason.TOO_MANY_SNAPSHOTS)
            .map(Words::camelCase)
            .toList();

    private final ClaimView view;
    private final Notices notices;

    public Provisioner(ApiClient api, ClaimView view, Notices notices, Clock clock) {
        super("provision claims", view.claims, api, clock);
        this.view = view;
        this.notices = notices;
        view.classes.listen(_ -> wakeAll());
        view.volumes.listen(volume -> wakeClaimOf(nameOf(volume)));
        view.persistentVolumes.listen(persistentVolume -> {
            ClaimView.volumeName(persistentVolume).ifPresent(this::wakeClaimOf);
            ClaimView.claimKey(persistentVolume).ifPresent(this::wake);
        });
    }

    static boolean waitsForUs(PersistentVolumeClaim claim) {
        return isUnbound(claim)
                && annotationOf(claim, Annotations.PROVISIONER)
                        .or(() -> annotationOf(claim, Annotations.BETA_PROVISIONER))
                        .equals(Optional.of(Names.CSI_DRIVER));
    }

    static boolean isUnbound(PersistentVolumeClaim claim) {
        return !claim.isMarkedForDeletion()
                && requireNonNullElse(claim.getSpec().getVolumeName(), "").isEmpty();
    }

    private void wakeClaimOf(String volumeName) {
        view.claimOf(volumeName).ifPresent(this::wake);
    }

    @Override
    protected boolean needsPass(PersistentVolumeClaim claim) {
        return waitsForUs(claim);
    }

    @Override
    protected void pass(PersistentVolumeClaim claim) {
        String name = Order.volumeName(claim);
        if (view.persistentVolumes.get(name).isPresent()) {
            return;
        }
        try {
            provision(claim, view.volumes.get(name));
        } catch (RefusalException refusal) {
            notices.warn(claim, FAILED, refusal.explanation());
        } catch (KubernetesClientException failure) {
            Status status = failure.getStatus();
            if (status != null && !Api.lostRace(failure)) {
                notices.warn(claim, FAILED, "The API server refused: " + status.getMessage());
            }
            throw failure;
        }
        requeue(claim, DataSources.of(claim).isPresent() ? SOURCE_POLL : REMINDER);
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
        String name = annotationOf(claim, Annotations.BETA_CLASS)
                .orElse(requireNonNullElse(claim.getSpec().getStorageClassName(), ""));
        return view.classes
                .get(name)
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
                            .formatted(nameOf(reserved.get())));
        }
        Optional<String> bare =
                order.selectedNode().filter(node -> view.storageNodes.get(node).isEmpty());
        if (bare.isPresent()) {
            api.annotate(order.claim(), Annotations.SELECTED_NODE, null);
            throw new RefusalException(
                    "No Keelson agent runs on %s, so the scheduler was asked to choose again. Run an agent there, or keep the pod off that node."
                            .formatted(bare.get()));
        }
        Volume volume = order.volume(new DataSources(api, view).find(order));
        if (stillWaits(order.claim()) && api.createIfAbsent(volume)) {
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
                    .formatted(nameOf(volume), sourceTrouble.get().message()));
        } else if (placed.flatMap(authority -> authority.lineage().filling()).isPresent()) {
            String message = "Filling the volume. For its progress: kubectl get kvol " + nameOf(volume);
            notices.tell(order.claim(), "Provisioning", message);
        } else if (placed.isPresent()) {
            publish(order, placed.get(), filesystem(order, volume));
        } else if (UnfinishedVolumes.isMarkedUnfinished(volume)
                && !volume.getSpec().equals(order.spec(volume.getSpec().source()))) {
            // The class was corrected. The next pass makes the volume anew.
            api.delete(volume);
        } else {
            Optional<Condition> obstacle =
                    Conditions.of(volume, Plan.ConditionType.PLACED).filter(condition -> !condition.holds());
            if (obstacle.isPresent()) {
                throw new RefusalException(obstacle.get().message() + " Or create StorageClass "
                        + nameOf(order.storageClass())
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
                : new DataSources(api, view).find(order).map(DataSources.Content::filesystem);
    }

    private void publish(Order order, Authority authority, Optional<String> filesystem) {
        PersistentVolume made = order.persistentVolume(authority, filesystem, view.topology());
        if (stillWaits(order.claim()) && api.createIfAbsent(made)) {
            notices.tell(order.claim(), "ProvisioningSucceeded", "Provisioned volume " + authority.volumeName() + ".");
        }
    }

    private boolean stillWaits(PersistentVolumeClaim claim) {
        return liveClaim(api, Cache.metaNamespaceKeyFunc(claim), Order.volumeName(claim))
                .filter(Provisioner::waitsForUs)
                .isPresent();
    }

    static Optional<PersistentVolumeClaim> liveClaim(ApiClient api, String key, String volumeName) {
        String[] parts = key.split("/", 2);
        return parts.length < 2
                ? Optional.empty()
                : api.get(PersistentVolumeClaim.class, parts[0], parts[1])
                        .filter(claim -> Order.volumeName(claim).equals(volumeName));
    }
}
