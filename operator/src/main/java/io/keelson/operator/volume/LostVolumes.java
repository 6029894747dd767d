package io.keelson.operator.volume;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.authority.Authority;
import io.keelson.authority.disaster.SurvivingStores;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.objects.VolumeManifest;
import io.keelson.operator.claims.Dependents;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.cluster.InstalledCrds;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import io.keelson.operator.controller.Events;
import io.keelson.operator.controller.Requeue;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/// Recovers a Volume that went while a PersistentVolume or a Snapshot held its deletion back, because somebody took
/// its finalizer off. Its Replicas are still there then. Without them more was lost, and a person decides.
public final class LostVolumes extends ClusterController {
    private final KubernetesClient client;
    private final ClusterView view;
    private final Dependents dependents;
    private final Events events;

    public LostVolumes(KubernetesClient client, ClusterView view, Dependents dependents, Events events, Clock clock) {
        super("recover volumes that lost their finalizer", clock);
        this.client = client;
        this.view = view;
        this.dependents = dependents;
        this.events = events;
    }

    @Override
    protected void watch() {
        wakeOn(view.watches().volumes());
        wakeOn(view.watches().replicas());
        wakeOn(view.watches().storageNodes());
    }

    @Override
    protected Requeue round() {
        List<Authority> lost = SurvivingStores.survey(view.nodes().stream()
                        .flatMap(node ->
                                node.testimonies(id -> view.holdersOf(id).isEmpty()).stream())
                        .toList())
                .stream()
                .map(SurvivingStores::latest)
                .filter(this::hasReplicas)
                .filter(found -> view.volume(found.volumeName()).stream().allMatch(LostVolumes::isBlank))
                .toList();
        lost.stream().filter(this::isNeeded).forEach(found -> Api.unlessRaceLost(() -> recover(found)));
        return Requeue.pollWhile(!lost.isEmpty());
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
        if (new InstalledCrds(client).terminating()) {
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
