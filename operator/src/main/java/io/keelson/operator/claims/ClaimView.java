package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.crds.Names;
import io.keelson.crds.Snapshot;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Handle;
import io.keelson.kube.objects.Topology;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/// The watched objects that claims involve, indexed. They may be stale.
final class ClaimView {
    private static final String BY_VOLUME = "volume";
    private static final String BY_NODE = "node";
    private static final String BY_HOLDER = "holder";
    private static final String RESERVED = "reserved";

    final SharedIndexInformer<Volume> volumes;
    final SharedIndexInformer<StorageNode> storageNodes;
    final SharedIndexInformer<Node> nodes;
    final SharedIndexInformer<Snapshot> snapshots;
    final SharedIndexInformer<StorageClass> classes;
    final SharedIndexInformer<PersistentVolumeClaim> claims;
    final SharedIndexInformer<PersistentVolume> persistentVolumes;
    final SharedIndexInformer<VolumeAttachment> attachments;

    private final KubernetesClient client;

    /// Returns once everything has been listed.
    ClaimView(KubernetesClient client, SharedWatches shared, SharedIndexInformer<Snapshot> snapshots) {
        this.client = client;
        volumes = shared.volumes();
        storageNodes = shared.storageNodes();
        nodes = shared.nodes();
        this.snapshots = snapshots;
        classes = Api.informer(client.storage().v1().storageClasses());
        claims = Api.informer(client.persistentVolumeClaims().inAnyNamespace());
        persistentVolumes = Api.informer(client.persistentVolumes());
        attachments = Api.informer(client.storage().v1().volumeAttachments());
        volumes.addIndexers(
                Map.of(BY_HOLDER, volume -> Attacher.holderName(volume).stream().toList()));
        claims.addIndexers(Map.of(BY_VOLUME, claim -> List.of(Order.volumeName(claim))));
        persistentVolumes.addIndexers(Map.of(
                RESERVED,
                ClaimView::awaitedClaim,
                BY_VOLUME,
                persistentVolume ->
                        Handle.of(persistentVolume).map(Handle::name).stream().toList()));
        attachments.addIndexers(Map.of(
                BY_VOLUME,
                        attachment -> persistentVolumeName(attachment).stream().toList(),
                BY_NODE,
                        attachment -> isOurs(attachment)
                                ? List.of(attachment.getSpec().getNodeName())
                                : List.of()));
        Stream.of(classes, claims, persistentVolumes, attachments)
                .map(informer -> informer.start().toCompletableFuture())
                .toList()
                .forEach(CompletableFuture::join);
    }

    static <T> Optional<T> find(SharedIndexInformer<T> informer, String key) {
        return Optional.ofNullable(informer.getStore().getByKey(key));
    }

    static boolean isOurs(VolumeAttachment attachment) {
        return Names.CSI_DRIVER.equals(attachment.getSpec().getAttacher());
    }

    static Optional<String> persistentVolumeName(VolumeAttachment attachment) {
        return Optional.ofNullable(attachment.getSpec().getSource().getPersistentVolumeName());
    }

    Optional<PersistentVolumeClaim> claimOf(String volumeName) {
        return claims.getIndexer().byIndex(BY_VOLUME, volumeName).stream().findFirst();
    }

    List<PersistentVolume> persistentVolumesNaming(String volumeName) {
        return persistentVolumes.getIndexer().byIndex(BY_VOLUME, volumeName);
    }

    /// A claim can name any PersistentVolume, so that must name it back.
    Optional<PersistentVolume> boundTo(PersistentVolumeClaim claim) {
        return Optional.ofNullable(claim.getSpec().getVolumeName())
                .flatMap(name -> find(persistentVolumes, name))
                .filter(found -> Optional.ofNullable(found.getSpec().getClaimRef())
                        .filter(reference -> claim.getMetadata().getUid().equals(reference.getUid()))
                        .isPresent());
    }

    /// One of Keelson's that waits for a claim of this name, as a recovered one does.
    Optional<PersistentVolume> reservedFor(PersistentVolumeClaim claim) {
        return persistentVolumes.getIndexer().byIndex(RESERVED, Cache.metaNamespaceKeyFunc(claim)).stream()
                .findFirst();
    }

    private static List<String> awaitedClaim(PersistentVolume persistentVolume) {
        return Stream.ofNullable(persistentVolume.getSpec().getClaimRef())
                .filter(claim -> Objects.toString(claim.getUid(), "").isEmpty())
                .filter(_ -> Handle.of(persistentVolume).isPresent())
                .map(claim -> Cache.namespaceKeyFunc(claim.getNamespace(), claim.getName()))
                .toList();
    }

    Optional<String> filesystemOf(String volumeName) {
        return persistentVolumesNaming(volumeName).stream()
                .flatMap(found -> Stream.ofNullable(found.getSpec().getCsi().getFsType()))
                .findFirst();
    }

    List<VolumeAttachment> attachmentsOf(PersistentVolume persistentVolume) {
        return attachments
                .getIndexer()
                .byIndex(BY_VOLUME, persistentVolume.getMetadata().getName());
    }

    /// Keelson's alone.
    List<VolumeAttachment> attachmentsOn(String node) {
        return attachments.getIndexer().byIndex(BY_NODE, node);
    }

    List<String> nodesWithAttachments() {
        return attachments.getStore().list().stream()
                .filter(ClaimView::isOurs)
                .map(attachment -> attachment.getSpec().getNodeName())
                .toList();
    }

    List<Volume> volumesHeldBy(String attachmentName) {
        return volumes.getIndexer().byIndex(BY_HOLDER, attachmentName);
    }

    Optional<Handle> handle(String persistentVolumeName) {
        return find(persistentVolumes, persistentVolumeName).flatMap(Handle::of);
    }

    Optional<Handle> handle(VolumeAttachment attachment) {
        return persistentVolumeName(attachment).flatMap(this::handle);
    }

    /// A live read of the pods on a node that use a Keelson volume.
    List<Tenant> readTenants(String node) {
        return Api.list(client.pods().inAnyNamespace().withField("spec.nodeName", node)).stream()
                .map(pod -> Tenant.of(pod, this::volumeBehind))
                .filter(tenant -> !tenant.volumes().isEmpty() && (tenant.condemned() || !Tenant.ended(tenant.pod())))
                // A pod that was deleted by force lingers until its finalizers are off.
                .filter(tenant -> !Objects.equals(tenant.pod().getMetadata().getDeletionGracePeriodSeconds(), 0L))
                .toList();
    }

    private Optional<String> volumeBehind(String claimKey) {
        return find(claims, claimKey)
                .map(claim -> claim.getSpec().getVolumeName())
                .flatMap(this::handle)
                .map(Handle::name);
    }

    Topology topology() {
        return Topology.of(storageNodes.getStore().list(), nodes.getStore().list());
    }

    Optional<String> volumeNameOf(String volumeId) {
        return volumes.getStore().list().stream()
                .filter(volume -> volume.id().equals(Optional.of(volumeId)))
                .map(volume -> volume.getMetadata().getName())
                .findFirst();
    }

    Optional<Volume> volume(Handle handle) {
        return find(volumes, handle.name()).filter(handle::means);
    }
}
