package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.authority.VolumeHandle;
import io.keelson.crds.Names;
import io.keelson.crds.Snapshot;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Handles;
import io.keelson.kube.objects.Topology;
import io.keelson.operator.cluster.Watches;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/// The watched objects that claims involve, indexed. They may be stale.
public final class ClaimView {
    private static final String BY_VOLUME = "volume";
    private static final String BY_NODE = "node";
    private static final String BY_HOLDER = "holder";
    private static final String RESERVED = "reserved";

    private final Watches watches;
    private final SharedIndexInformer<StorageClass> classes;
    private final SharedIndexInformer<PersistentVolumeClaim> claims;
    private final SharedIndexInformer<PersistentVolume> persistentVolumes;
    private final SharedIndexInformer<VolumeAttachment> attachments;

    /// Returns once everything has been listed.
    public ClaimView(KubernetesClient client, Watches watches) {
        this.watches = watches;
        classes = Api.informer(client.storage().v1().storageClasses());
        claims = Api.informer(client.persistentVolumeClaims().inAnyNamespace());
        persistentVolumes = Api.informer(client.persistentVolumes());
        attachments = Api.informer(client.storage().v1().volumeAttachments());
        volumes()
                .addIndexers(Map.of(
                        BY_HOLDER,
                        volume -> Attacher.holderName(volume).stream().toList()));
        claims.addIndexers(Map.of(BY_VOLUME, claim -> List.of(Order.volumeName(claim))));
        persistentVolumes.addIndexers(Map.of(
                RESERVED,
                ClaimView::awaitedClaim,
                BY_VOLUME,
                persistentVolume -> Handles.of(persistentVolume).map(VolumeHandle::name).stream()
                        .toList()));
        attachments.addIndexers(Map.of(
                BY_VOLUME,
                        attachment -> persistentVolumeName(attachment).stream().toList(),
                BY_NODE,
                        attachment -> isOurs(attachment)
                                ? List.of(attachment.getSpec().getNodeName())
                                : List.of()));
        Watches.awaitLists(classes, claims, persistentVolumes, attachments);
    }

    public SharedIndexInformer<Volume> volumes() {
        return watches.volumes();
    }

    public SharedIndexInformer<StorageNode> storageNodes() {
        return watches.storageNodes();
    }

    public SharedIndexInformer<Node> hosts() {
        return watches.hosts();
    }

    SharedIndexInformer<Snapshot> snapshots() {
        return watches.snapshots();
    }

    SharedIndexInformer<StorageClass> classes() {
        return classes;
    }

    SharedIndexInformer<PersistentVolumeClaim> claims() {
        return claims;
    }

    public SharedIndexInformer<PersistentVolume> persistentVolumes() {
        return persistentVolumes;
    }

    public SharedIndexInformer<VolumeAttachment> attachments() {
        return attachments;
    }

    public static boolean isOurs(VolumeAttachment attachment) {
        return Names.CSI_DRIVER.equals(attachment.getSpec().getAttacher());
    }

    static Optional<String> persistentVolumeName(VolumeAttachment attachment) {
        return Optional.ofNullable(attachment.getSpec().getSource().getPersistentVolumeName());
    }

    /// Passes on each of Keelson's PersistentVolumes when it changes, or its Volume, or another that names that Volume.
    void listenToPairs(Consumer<PersistentVolume> listener) {
        Api.listen(
                volumes(),
                volume ->
                        persistentVolumesNaming(volume.getMetadata().getName()).forEach(listener));
        Api.listen(
                persistentVolumes,
                changed -> Handles.of(changed).ifPresent(handle -> {
                    listener.accept(changed);
                    persistentVolumesNaming(handle.name()).stream()
                            .filter(other -> !other.equals(changed))
                            .forEach(listener);
                }));
    }

    /// `namespace/name` of the claim that a PersistentVolume names.
    static Optional<String> claimKey(PersistentVolume persistentVolume) {
        return Optional.ofNullable(persistentVolume.getSpec().getClaimRef())
                .map(claim -> Cache.namespaceKeyFunc(claim.getNamespace(), claim.getName()));
    }

    Optional<PersistentVolumeClaim> claimOf(String volumeName) {
        return claims.getIndexer().byIndex(BY_VOLUME, volumeName).stream().findFirst();
    }

    public List<PersistentVolume> persistentVolumesNaming(String volumeName) {
        return persistentVolumes.getIndexer().byIndex(BY_VOLUME, volumeName);
    }

    /// A claim can name any PersistentVolume, so that must name it back.
    Optional<PersistentVolume> boundTo(PersistentVolumeClaim claim) {
        return Optional.ofNullable(claim.getSpec().getVolumeName())
                .flatMap(name -> Api.cached(persistentVolumes, name))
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
                .filter(_ -> Handles.of(persistentVolume).isPresent())
                .map(claim -> Cache.namespaceKeyFunc(claim.getNamespace(), claim.getName()))
                .toList();
    }

    Optional<String> filesystemOf(String volumeName) {
        return persistentVolumesNaming(volumeName).stream()
                .flatMap(found -> Stream.ofNullable(found.getSpec().getCsi().getFsType()))
                .findFirst();
    }

    public List<VolumeAttachment> attachmentsOf(PersistentVolume persistentVolume) {
        return attachments
                .getIndexer()
                .byIndex(BY_VOLUME, persistentVolume.getMetadata().getName());
    }

    /// Keelson's alone.
    public List<VolumeAttachment> attachmentsOn(String node) {
        return attachments.getIndexer().byIndex(BY_NODE, node);
    }

    public List<String> nodesWithAttachments() {
        return attachments.getStore().list().stream()
                .filter(ClaimView::isOurs)
                .map(attachment -> attachment.getSpec().getNodeName())
                .toList();
    }

    List<Volume> volumesHeldBy(String attachmentName) {
        return volumes().getIndexer().byIndex(BY_HOLDER, attachmentName);
    }

    public Optional<VolumeHandle> handle(String persistentVolumeName) {
        return Api.cached(persistentVolumes, persistentVolumeName).flatMap(Handles::of);
    }

    public Optional<VolumeHandle> handle(VolumeAttachment attachment) {
        return persistentVolumeName(attachment).flatMap(this::handle);
    }

    /// The name of the Keelson volume that the claim of this `namespace/name` is bound to.
    public Optional<String> volumeBehind(String claimKey) {
        return Api.cached(claims, claimKey)
                .map(claim -> claim.getSpec().getVolumeName())
                .flatMap(this::handle)
                .map(VolumeHandle::name);
    }

    Topology topology() {
        return Topology.of(storageNodes().getStore().list(), hosts().getStore().list());
    }

    public Optional<String> volumeNameOf(String volumeId) {
        return volumes().getStore().list().stream()
                .filter(volume -> volume.id().equals(Optional.of(volumeId)))
                .map(volume -> volume.getMetadata().getName())
                .findFirst();
    }

    public Optional<Volume> volume(VolumeHandle handle) {
        return Api.cached(volumes(), handle.name()).filter(named -> Handles.means(handle, named));
    }
}
