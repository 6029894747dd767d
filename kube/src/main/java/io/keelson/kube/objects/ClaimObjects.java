package io.keelson.kube.objects;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.ObjectReferenceBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeSpec;
import io.fabric8.kubernetes.api.model.VolumeNodeAffinity;
import io.keelson.authority.Authority;
import io.keelson.authority.VolumeHandle;
import io.keelson.crds.Names;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The objects by which Kubernetes knows a volume.
public final class ClaimObjects {
    private ClaimObjects() {}

    /// @param uid absent to mean whichever claim has the name
    public static ObjectReference reference(String namespace, String name, @Nullable String uid) {
        return new ObjectReferenceBuilder()
                .withApiVersion("v1")
                .withKind("PersistentVolumeClaim")
                .withNamespace(namespace)
                .withName(name)
                .withUid(uid)
                .build();
    }

    public static PersistentVolume persistentVolume(
            String name,
            Authority volume,
            Setup.Binding binding,
            String reclaimPolicy,
            ObjectReference claim,
            @Nullable VolumeNodeAffinity affinity) {
        var handle = new VolumeHandle(volume.volumeName(), volume.volumeId());
        return persistentVolume(name, handle, volume.spec().sizeBytes(), binding, reclaimPolicy, claim, affinity);
    }

    public static PersistentVolume persistentVolume(
            String name,
            VolumeHandle handle,
            long sizeBytes,
            Setup.Binding binding,
            String reclaimPolicy,
            ObjectReference claim,
            @Nullable VolumeNodeAffinity affinity) {
        return new PersistentVolumeBuilder()
                .withNewMetadata()
                .withName(name)
                .addToAnnotations(Names.PROVISIONED_BY_ANNOTATION, Names.CSI_DRIVER)
                .withFinalizers("Delete".equals(reclaimPolicy) ? List.of(Names.PROVISIONER_FINALIZER) : List.of())
                .endMetadata()
                .withNewSpec()
                .withStorageClassName(binding.storageClass())
                .withPersistentVolumeReclaimPolicy(reclaimPolicy)
                .withMountOptions(binding.mountOptions())
                .withAccessModes(binding.accessModes())
                .withVolumeMode(binding.volumeMode())
                .addToCapacity("storage", Sizes.exact(sizeBytes))
                .withClaimRef(claim)
                .withNodeAffinity(affinity)
                .withNewCsi()
                .withDriver(Names.CSI_DRIVER)
                .withVolumeHandle(handle.text())
                .withFsType(binding.fsType())
                .endCsi()
                .endSpec()
                .build();
    }

    /// The claim that a PersistentVolume is kept for.
    public static PersistentVolumeClaim claimFor(PersistentVolume persistentVolume) {
        PersistentVolumeSpec spec = persistentVolume.getSpec();
        return new PersistentVolumeClaimBuilder()
                .withNewMetadata()
                .withNamespace(spec.getClaimRef().getNamespace())
                .withName(spec.getClaimRef().getName())
                .endMetadata()
                .withNewSpec()
                .withVolumeName(persistentVolume.getMetadata().getName())
                .withStorageClassName(requireNonNullElse(spec.getStorageClassName(), ""))
                .withAccessModes(spec.getAccessModes())
                .withVolumeMode(spec.getVolumeMode())
                .withNewResources()
                .withRequests(spec.getCapacity())
                .endResources()
                .endSpec()
                .build();
    }
}
