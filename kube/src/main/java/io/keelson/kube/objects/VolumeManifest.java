package io.keelson.kube.objects;

import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Quorums;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeSpec;
import io.keelson.crds.VolumeStatus;
import java.util.Collection;
import java.util.Optional;
import java.util.Set;

/// The Volume that asks for a lost one as it was.
///
/// @param nodes the names of the StorageNodes
public record VolumeManifest(Authority found, Collection<VolumeAttachment> attachments, Set<String> nodes) {
    public Volume create(String name) {
        Authority.Spec spec = found.spec();
        var metadata = new ObjectMetaBuilder().withName(name);
        if (spec.claim() != null) {
            metadata.addToAnnotations(Names.CLAIM_ANNOTATION, spec.claim());
        }
        Lineage.Origin origin = found.lineage().origin();
        var asked = new VolumeSpec(
                Sizes.exact(spec.sizeBytes()),
                spec.replicas(),
                spec.minReplicas() == Quorums.defaultMinReplicas(spec.replicas()) ? null : spec.minReplicas(),
                Setup.of(found).placement(),
                attachedByHand().orElse(null),
                null,
                null,
                origin == null ? null : source(origin),
                null);
        return recovering(metadata, asked);
    }

    /// For a Volume that has no authority, and so no data, as one from a backup that left out the status.
    public Volume adopt(Volume bare) {
        return recovering(new ObjectMetaBuilder(bare.getMetadata()), bare.getSpec());
    }

    private Volume recovering(ObjectMetaBuilder metadata, VolumeSpec spec) {
        Optional<VolumeStatus.Holder> holder = holder().map(VolumeStatus.Holder::of);
        holder.ifPresent(held -> metadata.addToAnnotations(Names.HOLDER_ANNOTATION, held.mark()));
        var volume = new Volume();
        volume.setMetadata(metadata.build());
        volume.setSpec(
                holder.map(held -> spec.attachedTo(held.node())).orElse(spec).recovering(found.volumeId()));
        return volume;
    }

    /// If only the CRDs were lost, a pod may still be using the volume.
    private Optional<VolumeAttachment> holder() {
        return attachments.stream()
                .filter(attachment -> !attachment.isMarkedForDeletion() && attachment.getStatus() != null)
                .filter(attachment -> found.volumeId()
                        .equals(attachment.getStatus().getAttachmentMetadata().get("volumeId")))
                .findFirst();
    }

    /// What a lost VolumeAttachment attached is detached, or no new one could have it.
    private Optional<String> attachedByHand() {
        return found.attachedNode()
                .filter(nodes::contains)
                .filter(_ -> found.spec().claim() == null || Setup.of(found).attachedByHand());
    }

    /// It cannot be set later, and the user's own manifest has it.
    private static VolumeSpec.Source source(Lineage.Origin origin) {
        String snapshot = origin.snapshotName();
        return origin.fromImport()
                ? new VolumeSpec.Source(null, null, origin.volumeName())
                : new VolumeSpec.Source(snapshot, snapshot == null ? origin.volumeName() : null, null);
    }
}
