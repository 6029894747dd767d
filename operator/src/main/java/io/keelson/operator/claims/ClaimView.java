package io.keelson.operator.claims;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.authority.VolumeHandle;
import io.keelson.crds.Names;
import io.keelson.crds.Snapshot;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.Informer;
import io.keelson.kube.objects.Handles;
import io.keelson.kube.objects.Metadata;
import io.keelson.kube.objects.Topology;
import io.keelson.operator.cluster.ClusterView;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/// The watched objects that claims involve, indexed. They may be stale.
public final class ClaimView {
    public final Informer<Volume> volumes;
    public final Informer<StorageNode> storageNodes;
    public final Informer<Node> hosts;
    public final Informer<PersistentVolume> persistentVolumes;
    public final Informer<VolumeAttachment> attachments;
    final Informer<Snapshot> snapshots;
    final Informer<StorageClass> classes;
    final Informer<PersistentVolumeClaim> claims;

    public final Informer.Index<PersistentVolume> persistentVolumesByVolume;

    /// Keelson's alone.
    public final Informer.Index<VolumeAttachment> attachmentsByNode;

    /// By the name of the VolumeAttachment.
    final Informer.Index<Volume> volumesByHolder;

    private final Informer.Index<PersistentVolumeClaim> claimsByVolume;
    private final Informer.Index<PersistentVolume> reservationsByClaim;
    private final Informer.Index<VolumeAttachment> attachmentsByPersistentVolume;

    /// Returns once everything has been listed.
    public ClaimView(KubernetesClient client, ClusterView cluster) {
        volumes = cluster.volumes;
        storageNodes = cluster.storageNodes;
        hosts = cluster.hosts;
        snapshots = cluster.snapshots;
        classes = Informer.of(client.storage().v1().storageClasses());
        claims = Informer.of(client.persistentVolumeClaims().inAnyNamespace());
        persistentVolumes = Informer.of(client.persistentVolumes());
        attachments = Informer.of(client.storage().v1().volumeAttachments());
        volumesByHolder = volumes.index(Attacher::holderName);
        claimsByVolume = claims.index(claim -> Optional.of(Order.volumeName(claim)));
        persistentVolumesByVolume = persistentVolumes.index(ClaimView::volumeName);
        reservationsByClaim = persistentVolumes.index(ClaimView::awaitedClaim);
        attachmentsByPersistentVolume = attachments.index(ClaimView::persistentVolumeName);
        attachmentsByNode = attachments.index(ClaimView::nodeIfOurs);
        Informer.startAll(classes, claims, persistentVolumes, attachments).join();
    }

    public static boolean isOurs(VolumeAttachment attachment) {
        return Names.CSI_DRIVER.equals(attachment.getSpec().getAttacher());
    }

    private static Optional<String> nodeIfOurs(VolumeAttachment attachment) {
        return isOurs(attachment) ? Optional.of(attachment.getSpec().getNodeName()) : Optional.empty();
    }

    /// Absent if it is another driver's.
    static Optional<String> volumeName(PersistentVolume persistentVolume) {
        return Handles.of(persistentVolume).map(VolumeHandle::name);
    }

    static Optional<String> persistentVolumeName(VolumeAttachment attachment) {
        return Optional.ofNullable(attachment.getSpec().getSource().getPersistentVolumeName());
    }

    /// Passes on each of Keelson's PersistentVolumes when it changes, or its Volume, or another that names that Volume.
    void listenToPairs(Consumer<PersistentVolume> listener) {
        volumes.listen(volume -> persistentVolumesByVolume.get(nameOf(volume)).forEach(listener));
        persistentVolumes.listen(changed -> Handles.of(changed).ifPresent(handle -> {
            listener.accept(changed);
            persistentVolumesByVolume.get(handle.name()).stream()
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
        return claimsByVolume.get(volumeName).stream().findFirst();
    }

    /// A claim can name any PersistentVolume, so that must name it back.
    Optional<PersistentVolume> boundTo(PersistentVolumeClaim claim) {
        return Optional.ofNullable(claim.getSpec().getVolumeName())
                .flatMap(persistentVolumes::get)
                .filter(found -> claim.getMetadata().getUid().equals(claimUid(found)));
    }

    /// One of Keelson's that waits for a claim of this name, as a recovered one does.
    Optional<PersistentVolume> reservedFor(PersistentVolumeClaim claim) {
        return reservationsByClaim.get(Cache.metaNamespaceKeyFunc(claim)).stream()
                .findFirst();
    }

    private static Optional<String> awaitedClaim(PersistentVolume persistentVolume) {
        return claimKey(persistentVolume)
                .filter(_ -> claimUid(persistentVolume).isEmpty()
                        && Handles.of(persistentVolume).isPresent());
    }

    private static String claimUid(PersistentVolume persistentVolume) {
        ObjectReference claim = persistentVolume.getSpec().getClaimRef();
        return claim == null ? "" : requireNonNullElse(claim.getUid(), "");
    }

    Optional<String> filesystemOf(String volumeName) {
        return persistentVolumesByVolume.get(volumeName).stream()
                .flatMap(found -> Stream.ofNullable(found.getSpec().getCsi().getFsType()))
                .findFirst();
    }

    public List<VolumeAttachment> attachmentsOf(PersistentVolume persistentVolume) {
        return attachmentsByPersistentVolume.get(nameOf(persistentVolume));
    }

    public List<String> nodesWithAttachments() {
        return attachments.list().stream()
                .flatMap(attachment -> nodeIfOurs(attachment).stream())
                .toList();
    }

    public Optional<VolumeHandle> handle(VolumeAttachment attachment) {
        return persistentVolumeName(attachment).flatMap(persistentVolumes::get).flatMap(Handles::of);
    }

    /// The name of the Keelson volume that the claim of this `namespace/name` is bound to.
    public Optional<String> volumeBehind(String claimKey) {
        return claims.get(claimKey)
                .map(claim -> claim.getSpec().getVolumeName())
                .flatMap(persistentVolumes::get)
                .flatMap(ClaimView::volumeName);
    }

    Topology topology() {
        return Topology.of(storageNodes.list(), hosts.list());
    }

    public Optional<String> volumeNameOf(String volumeId) {
        return volumes.list().stream()
                .filter(volume -> volume.id().equals(Optional.of(volumeId)))
                .map(Metadata::nameOf)
                .findFirst();
    }

    public Optional<Volume> volume(VolumeHandle handle) {
        return volumes.get(handle.name()).filter(named -> Handles.means(handle, named));
    }
}
