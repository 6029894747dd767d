package io.keelson.operator.claims;

import static io.keelson.kube.objects.Metadata.annotationOf;
import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.authority.Authority;
import io.keelson.authority.PlacementRules;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeSpec;
import io.keelson.kube.objects.ClaimObjects;
import io.keelson.kube.objects.ClassParameters;
import io.keelson.kube.objects.RefusalException;
import io.keelson.kube.objects.Setup;
import io.keelson.kube.objects.Sizes;
import io.keelson.kube.objects.Topology;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// A claim that Keelson can fill, and the objects that fill it.
record Order(PersistentVolumeClaim claim, StorageClass storageClass, ClassParameters parameters, long sizeBytes) {
    static final String NAME_PREFIX = "pvc-";
    static final String STORAGE = "storage";
    static final long LARGEST_BYTES = 16L << 40;

    private static final long BLOCK_BYTES = 4096;
    private static final Set<String> ACCESS_MODES = Set.of("ReadWriteOnce", "ReadWriteOncePod");

    static Order of(PersistentVolumeClaim claim, StorageClass storageClass) throws RefusalException {
        check(claim.getSpec());
        var parameters = ClassParameters.of(storageClass);
        long smallestBytes = isBlock(claim) ? BLOCK_BYTES : parameters.filesystem().smallestBytes;
        return new Order(claim, storageClass, parameters, sizeBytes(claim.getSpec(), smallestBytes));
    }

    /// The name of both the Volume and the PersistentVolume, which makes provisioning idempotent.
    static String volumeName(PersistentVolumeClaim claim) {
        return NAME_PREFIX + claim.getMetadata().getUid();
    }

    private static void check(PersistentVolumeClaimSpec spec) throws RefusalException {
        for (String mode : spec.getAccessModes()) {
            if (!ACCESS_MODES.contains(mode)) {
                String cause = "A Keelson volume is used on one node at a time, so it cannot be " + mode;
                throw refusal(cause, "with ReadWriteOnce or ReadWriteOncePod");
            }
        }
        if (spec.getSelector() != null) {
            throw refusal("A claim with a selector binds only to a PersistentVolume that exists", "without it");
        }
        if (!requireNonNullElse(spec.getVolumeAttributesClassName(), "").isEmpty()) {
            throw refusal("Keelson has no volume attributes", "without volumeAttributesClassName");
        }
    }

    private static long sizeBytes(PersistentVolumeClaimSpec spec, long smallestBytes) throws RefusalException {
        Quantity request = requireNonNull(spec.getResources().getRequests().get(STORAGE));
        BigDecimal bytes = request.getNumericalAmount();
        if (bytes.compareTo(BigDecimal.valueOf(LARGEST_BYTES)) > 0) {
            throw refusal("A volume has at most " + Sizes.format(LARGEST_BYTES), "with less than " + request);
        }
        if (bytes.compareTo(BigDecimal.valueOf(BLOCK_BYTES)) < 0 && "m".equals(request.getFormat())) {
            throw refusal("In the size " + request + ", m means thousandths of a byte", "with M or Mi");
        }
        long blocks = Math.ceilDiv(bytes.setScale(0, RoundingMode.CEILING).longValueExact(), BLOCK_BYTES);
        long sizeBytes = Math.max(blocks * BLOCK_BYTES, smallestBytes);
        Quantity limit = spec.getResources().getLimits().get(STORAGE);
        // Less than a block over is rounding: a limit equal to a request of 1G is common.
        if (limit != null && limit.getNumericalAmount().compareTo(BigDecimal.valueOf(sizeBytes - BLOCK_BYTES)) <= 0) {
            String cause = "The volume needs " + Sizes.format(sizeBytes) + ", which is above the claim's limit";
            throw refusal(cause, "with a higher limit");
        }
        return sizeBytes;
    }

    private static RefusalException refusal(String cause, String fix) {
        return new RefusalException(cause + ". Create the claim again " + fix + ".");
    }

    private static boolean isBlock(PersistentVolumeClaim claim) {
        return mode(claim).equals("Block");
    }

    static String mode(PersistentVolumeClaim claim) {
        return requireNonNullElse(claim.getSpec().getVolumeMode(), "Filesystem");
    }

    Optional<String> selectedNode() {
        return annotationOf(claim, Annotations.SELECTED_NODE);
    }

    Volume volume(Optional<DataSources.Content> content) {
        Optional<String> filesystem = content.map(DataSources.Content::filesystem);
        var metadata = new ObjectMetaBuilder()
                .withName(volumeName(claim))
                .withFinalizers(Names.FINALIZER)
                .addToAnnotations(Names.CLAIM_ANNOTATION, Cache.metaNamespaceKeyFunc(claim))
                .addToAnnotations(Names.BINDING_ANNOTATION, binding(filesystem).text())
                .addToAnnotations(Annotations.UNFINISHED, "true");
        // For the operator of 0.2.0, which may be the one to finish it.
        filesystem.ifPresent(type -> metadata.addToAnnotations(Annotations.FILESYSTEM, type));
        var volume = new Volume();
        volume.setMetadata(metadata.build());
        volume.setSpec(spec(content.map(DataSources.Content::source).orElse(null)));
        return volume;
    }

    /// What the PersistentVolume will say. Known from the start, it costs the authority no second write.
    private Setup.Binding binding(Optional<String> filesystem) {
        String type = isBlock(claim) ? null : filesystem.orElse(parameters.filesystem().type);
        List<String> modes = claim.getSpec().getAccessModes();
        return new Setup.Binding(nameOf(storageClass), mode(claim), type, modes, storageClass.getMountOptions(), false);
    }

    VolumeSpec spec(VolumeSpec.@Nullable Source source) {
        String node = selectedNode().orElse(null);
        var placement = new PlacementRules(parameters.nodeSelector(), parameters.diskSelector(), node);
        Quantity size = Sizes.exact(sizeBytes);
        return new VolumeSpec(
                size, parameters.replicas(), parameters.minReplicas(), placement, null, null, null, source, null);
    }

    /// @param filesystem the one that the volume's data came with
    PersistentVolume persistentVolume(Authority authority, Optional<String> filesystem, Topology topology) {
        ObjectMeta owner = claim.getMetadata();
        var claimRef = ClaimObjects.reference(owner.getNamespace(), owner.getName(), owner.getUid());
        var affinity = topology.affinity(storageClass.getAllowedTopologies());
        return ClaimObjects.persistentVolume(
                volumeName(claim), authority, binding(filesystem), storageClass.getReclaimPolicy(), claimRef, affinity);
    }
}
