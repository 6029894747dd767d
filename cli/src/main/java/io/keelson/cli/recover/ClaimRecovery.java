package io.keelson.cli.recover;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.TopologySelectorTerm;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.authority.Authority;
import io.keelson.cli.recover.Finding.Step;
import io.keelson.crds.Volume;
import io.keelson.kube.objects.ClaimObjects;
import io.keelson.kube.objects.Handles;
import io.keelson.kube.objects.Metadata;
import io.keelson.kube.objects.Setup;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/// Leads from a recovered volume to its claim. A PersistentVolume is made only for that claim: one that is free for
/// any would hand the data to the next that comes.
///
/// @param rivals the other volumes being recovered that remember the same claim
record ClaimRecovery(ClusterState state, RecoveryRequest request, Volume volume, List<Authority> rivals) {
    private static final String USUAL_CLASS = "keelson";

    Step step() {
        Authority authority = volume.authority().orElseThrow();
        String claim = authority.spec().claim();
        if (volume.discarded() || volume.isMarkedForDeletion()) {
            return Step.done("It had been deleted, and stays only for its snapshots.");
        }
        if (claim == null || !claim.contains("/") || volume.soughtId().isEmpty()) {
            return Step.DONE;
        }
        Optional<PersistentVolume> own = state.persistentVolumes().values().stream()
                .filter(found -> Handles.of(found)
                        .filter(handle -> Handles.means(handle, volume))
                        .isPresent())
                .findFirst();
        return own.map(found -> follow(found, claim)).orElseGet(() -> begin(authority, claim));
    }

    private Step begin(Authority authority, String claim) {
        if (wasReleased(authority)) {
            return Step.done("Its claim " + claim + " had been deleted, so it gets no PersistentVolume.");
        }
        if (rivals.stream()
                .anyMatch(rival -> !wasReleased(rival) && !rival.lineage().discarded())) {
            return Step.blocked("Several volumes have served the claim " + claim + ". Name the one that it is to get:"
                    + " kubectl keelson recover " + authority.volumeId());
        }
        Optional<String> waiting = state.persistentVolumes().values().stream()
                .filter(other -> awaits(other, claim))
                .map(Metadata::nameOf)
                .findFirst();
        if (waiting.isPresent()) {
            return Step.blocked("PersistentVolume " + waiting.get() + " already waits for the claim " + claim
                    + ". To give the claim this volume instead, delete that and run this again.");
        }
        return Step.write(persistentVolume(authority, claim));
    }

    /// Its policy is Retain whatever it was: a claim that is deleted in the tumult must not take the data with it.
    private PersistentVolume persistentVolume(Authority authority, String key) {
        var claim = Optional.ofNullable(state.claims().get(key));
        Setup.Binding binding =
                Objects.requireNonNullElseGet(Setup.of(authority).binding(), () -> guessBinding(claim));
        String name = state.persistentVolumes().containsKey(authority.volumeName())
                ? authority.volumeName() + "-" + authority.volumeId()
                : authority.volumeName();
        String[] claimName = key.split("/", 2);
        // A claim that outlived its PersistentVolume takes back only one that has its UID.
        String uid = claim.filter(found -> name.equals(found.getSpec().getVolumeName()))
                .map(found -> found.getMetadata().getUid())
                .orElse(null);
        List<TopologySelectorTerm> allowed = Optional.ofNullable(binding.storageClass())
                .map(state.classes()::get)
                .map(StorageClass::getAllowedTopologies)
                .orElse(List.of());
        ObjectReference reference = ClaimObjects.reference(claimName[0], claimName[1], uid);
        return ClaimObjects.persistentVolume(
                name, authority, binding, "Retain", reference, state.topology().affinity(allowed));
    }

    /// For stores that keep no binding. A wrong guess fails to bind or to mount; data is never formatted over.
    private Setup.Binding guessBinding(Optional<PersistentVolumeClaim> claim) {
        Optional<PersistentVolumeClaimSpec> asked = claim.map(PersistentVolumeClaim::getSpec);
        String className =
                asked.map(PersistentVolumeClaimSpec::getStorageClassName).orElse(USUAL_CLASS);
        String mode = asked.map(PersistentVolumeClaimSpec::getVolumeMode).orElse("Filesystem");
        var storageClass = Optional.ofNullable(state.classes().get(className));
        String fsType = storageClass
                .filter(_ -> !mode.equals("Block"))
                .map(found -> found.getParameters().get("csi.storage.k8s.io/fstype"))
                .orElse(null);
        List<String> access =
                asked.map(PersistentVolumeClaimSpec::getAccessModes).orElse(List.of("ReadWriteOnce"));
        List<String> options = storageClass.map(StorageClass::getMountOptions).orElse(List.of());
        return new Setup.Binding(className, mode, fsType, access, options, false);
    }

    private static boolean wasReleased(Authority authority) {
        Setup.Binding binding = Setup.of(authority).binding();
        return binding != null && binding.released();
    }

    private static boolean awaits(PersistentVolume persistentVolume, String claim) {
        ObjectReference reference = persistentVolume.getSpec().getClaimRef();
        return reference != null
                && requireNonNullElse(reference.getUid(), "").isEmpty()
                && claim.equals(Cache.namespaceKeyFunc(reference.getNamespace(), reference.getName()));
    }

    private Step follow(PersistentVolume persistentVolume, String key) {
        if (!awaits(persistentVolume, key)) {
            return Step.DONE;
        }
        String name = nameOf(persistentVolume);
        String kept = "PersistentVolume " + name + " is kept for the claim " + key + ", with the policy Retain.";
        PersistentVolumeClaim claim = state.claims().get(key);
        if (claim != null) {
            String bound = requireNonNullElse(claim.getSpec().getVolumeName(), "");
            boolean elsewhere = bound.isEmpty()
                    ? state.volumes().containsKey("pvc-" + claim.getMetadata().getUid())
                    : !bound.equals(name);
            return elsewhere
                    ? Step.blocked(kept + " But that claim was made again first, and has a new volume. If that holds"
                            + " nothing that you need, delete the claim and apply it again.")
                    : Step.done(kept);
        }
        String namespace = persistentVolume.getSpec().getClaimRef().getNamespace();
        if (!request.claims()) {
            return Step.done(kept + " Apply your claim or StatefulSet, or run this again with --claims." + caveat());
        }
        return state.namespaces().containsKey(namespace)
                ? Step.write(ClaimObjects.claimFor(persistentVolume))
                : Step.blocked(kept + " Create the namespace " + namespace + ", and run this again.");
    }

    private String caveat() {
        return Setup.of(volume).binding() != null
                ? ""
                : " Its stores are from a release that did not keep the class, mode and filesystem: check those first.";
    }
}
