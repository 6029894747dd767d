package io.keelson.operator;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.authority.Authority;
import io.keelson.authority.disaster.SurvivingStores;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.objects.VolumeManifest;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/// Recovers a Volume that went while a PersistentVolume or a Snapshot held its deletion back, because somebody took
/// its finalizer off. Its Replicas are still there then. Without them more was lost, and a person decides.
record LostVolumes(
        KubernetesClient client, ClusterView view, Dependents dependents, InstalledCrds crds, Events events) {

    void sweep() {
        SurvivingStores.survey(view.nodes().stream()
                        .flatMap(node ->
                                node.testimonies(id -> view.holdersOf(id).isEmpty()).stream())
                        .toList())
                .stream()
                .map(SurvivingStores::latest)
                .filter(this::hasReplicas)
                .filter(found -> view.volume(found.volumeName()).stream().allMatch(LostVolumes::isBlank))
                .filter(this::isNeeded)
                .forEach(found -> Api.unlessRaceLost(() -> recover(found)));
    }

    private boolean hasReplicas(Authority found) {
        var own = view.replicasOf(found.volumeName()).stream()
                .filter(replica -> replica.getSpec().volumeId().equals(found.volumeId()))
                .toList();
        return own.stream().anyMatch(replica -> !replica.deletionOrdered())
                && own.stream()
                        .noneMatch(replica -> replica.deletionOrdered()
                                && found.member(replica.getMetadata().getName()).isPresent());
    }

    private boolean isNeeded(Authority found) {
        return dependents.exist(
                found.volumeName(),
                found.volumeId(),
                snapshot -> snapshot.subject().entryIn(found).isPresent());
    }

    /// As a manifest makes it again. The planner gives it no stores while the old Replicas exist.
    private static boolean isBlank(Volume volume) {
        return volume.id().isEmpty() && volume.soughtId().isEmpty() && !volume.isMarkedForDeletion();
    }

    private void recover(Authority found) {
        if (crds.terminating()) {
            return;
        }
        Set<String> nodes =
                view.nodes().stream().map(node -> node.getMetadata().getName()).collect(Collectors.toSet());
        var manifest = new VolumeManifest(found, Api.list(client.storage().v1().volumeAttachments()), nodes);
        Optional<Volume> namesake = view.volume(found.volumeName());
        if (namesake.stream().allMatch(LostVolumes::isBlank)) {
            Volume made = namesake.map(
                            blank -> client.resource(manifest.adopt(blank)).update())
                    .orElseGet(() ->
                            client.resource(manifest.create(found.volumeName())).create());
            events.raise(
                    made,
                    true,
                    "Recovering",
                    "The Volume lost its finalizer and went while a PersistentVolume or a Snapshot needed it. It is taken from its stores again.");
        }
    }
}
