package io.keelson.cli.recover;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.authority.Authority;
import io.keelson.crds.Volume;
import io.keelson.kube.objects.ClaimObjects;
import io.keelson.kube.objects.Handles;
import io.keelson.kube.objects.Setup;
import java.util.List;
import java.util.Optional;

/// Leads from a recovered volume to its claim. A PersistentVolume is made only for that claim: one that is free for
/// any would hand the data to the next that comes.
///
/// @param rivals the other volumes being recovered that remember the same claim
record ClaimRecovery(ClusterState state, RecoveryRequest request, Volume volume, List<Authority> rivals) {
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
                .map(other -> other.getMetadata().getName())
                .findFirst();
        if (waiting.isPresent()) {
            return Step.blocked("PersistentVolume " + waiting.get() + " already waits for the claim " + claim
                    + ". To give the claim this volume instead, delete that and run this again.");
        }
        return Step.write(new PersistentVolumeManifest(state, authority, claim).create());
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
        String name = persistentVolume.getMetadata().getName();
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
            return Step.done(kept + " Apply your claim or StatefulSet, or run this again with --claims." + guess());
        }
        return state.namespaces().containsKey(namespace)
                ? Step.write(ClaimObjects.claimFor(persistentVolume))
                : Step.blocked(kept + " Create the namespace " + namespace + ", and run this again.");
    }

    private String guess() {
        return Setup.of(volume).binding() != null
                ? ""
                : " Its stores are from a release that did not keep the class, mode and filesystem: check those first.";
    }
}
