package io.keelson.cli.recover;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.TopologySelectorTerm;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.keelson.authority.Authority;
import io.keelson.kube.objects.ClaimObjects;
import io.keelson.kube.objects.Setup;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/// The PersistentVolume of a recovered volume.
///
/// @param key `namespace/name` of the claim
record PersistentVolumeManifest(ClusterState state, Authority authority, String key) {
    private static final String USUAL_CLASS = "keelson";

    /// Its policy is Retain whatever it was: a claim that is deleted in the tumult must not take the data with it.
    PersistentVolume create() {
        Setup.Binding binding =
                Objects.requireNonNullElseGet(Setup.of(authority).binding(), this::guess);
        String name = state.persistentVolumes().containsKey(authority.volumeName())
                ? authority.volumeName() + "-" + authority.volumeId()
                : authority.volumeName();
        String[] claimName = key.split("/", 2);
        // A claim that outlived its PersistentVolume takes back only one that has its UID.
        String uid = claim().filter(found -> name.equals(found.getSpec().getVolumeName()))
                .map(found -> found.getMetadata().getUid())
                .orElse(null);
        List<TopologySelectorTerm> allowed = Optional.ofNullable(binding.storageClass())
                .map(state.classes()::get)
                .map(StorageClass::getAllowedTopologies)
                .orElse(List.of());
        return ClaimObjects.persistentVolume(
                name,
                authority,
                binding,
                "Retain",
                ClaimObjects.reference(claimName[0], claimName[1], uid),
                state.topology().affinity(allowed));
    }

    private Optional<PersistentVolumeClaim> claim() {
        return Optional.ofNullable(state.claims().get(key));
    }

    /// For stores that keep no binding. A wrong guess fails to bind or to mount; data is never formatted over.
    private Setup.Binding guess() {
        Optional<PersistentVolumeClaimSpec> asked = claim().map(PersistentVolumeClaim::getSpec);
        String className =
                asked.map(PersistentVolumeClaimSpec::getStorageClassName).orElse(USUAL_CLASS);
        String mode = asked.map(PersistentVolumeClaimSpec::getVolumeMode).orElse("Filesystem");
        Optional<StorageClass> storageClass =
                Optional.ofNullable(state.classes().get(className));
        return new Setup.Binding(
                className,
                mode,
                storageClass
                        .filter(_ -> !mode.equals("Block"))
                        .map(found -> found.getParameters().get("csi.storage.k8s.io/fstype"))
                        .orElse(null),
                asked.map(PersistentVolumeClaimSpec::getAccessModes).orElse(List.of("ReadWriteOnce")),
                storageClass.map(StorageClass::getMountOptions).orElse(List.of()),
                false);
    }
}
