package io.keelson.operator.volume;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.keelson.authority.Authority;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.plan.PlannerSettings;
import io.keelson.crds.HeldVolume;
import io.keelson.crds.Names;
import io.keelson.crds.Replica;
import io.keelson.crds.Snapshot;
import io.keelson.crds.Transfer;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.operator.MockClusterTest;
import io.keelson.operator.Samples;
import io.keelson.operator.claims.Dependents;
import io.keelson.operator.cluster.NodeInventory;
import io.keelson.operator.controller.ApiClient;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class VolumeControllersTest extends MockClusterTest {
    private void startVolumes() {
        var replicas = new ReplicaWriter(api, view, clock);
        var inventory = new NodeInventory(view, List.of(), clock);
        var planning = new Planning("cluster", view, inventory, PlannerSettings.defaults(), clock);
        start(new VolumeReconciler(api, view, inventory, planning, replicas, Runnable::run, clock), replicas);
    }

    @Test
    void aVolumeThatWaitsForNodesIsPlacedAsSoonAsTheyRegister() {
        startVolumes();
        Volume volume = create(Volume.class, "metadata: {name: demo}\nspec: {size: 1Gi, replicas: 3}");
        await(() -> read(volume).getStatus() != null);
        assertThat(read(volume).getFinalizers()).containsExactly(Names.FINALIZER);
        assertThat(view.replicasByVolume.get("demo")).isEmpty();

        Stream.of("a", "b", "c").forEach(node -> storageNode(node, ""));

        await(() -> view.replicasByVolume.get("demo").size() == 3);
        assertThat(view.replicasByVolume.get("demo"))
                .extracting(replica -> replica.getSpec().node())
                .containsOnly("a", "b", "c");
    }

    @Test
    void aDeletionWaitsForThePersistentVolumeThatNamesTheVolume() {
        PersistentVolume bound = boundVolume();
        Volume volume = create(demo());
        Samples.replicas(volume.authority().orElseThrow()).forEach(this::create);
        Api.mergeSpec(client, volume, ApiClient.field("attachTo", null));
        client.resource(volume).delete();
        startVolumes();
        runUntil(() -> read(volume).conditions().stream()
                .anyMatch(condition -> condition.reason().equals("StillClaimed")));
        runFor(5);
        assertThat(view.replicasByVolume.get("demo")).noneMatch(Replica::deletionOrdered);

        client.resource(bound).delete();

        runUntil(() -> view.replicasByVolume.get("demo").stream().allMatch(Replica::deletionOrdered));
    }

    @Test
    void aTransferEndsAfterItsTimeoutInWhichAnOutageDoesNotCount() {
        Transfer transfer = create(Transfer.class, """
                metadata: {name: export}
                spec: {timeoutSeconds: 5, grant: {key: key, direction: Export, volume: demo}}
                """);
        start(new TransferExpiry(api, view.transfers, clock));
        runFor(2);
        setFailing(true);
        runFor(10);
        setFailing(false);
        runFor(2);
        assertThat(isGone(transfer)).isFalse();

        runFor(1);

        assertThat(isGone(transfer)).isTrue();
    }

    @Test
    void anInterruptedDeletionIsTakenUpOnceTheFinalizerIsBack() {
        Snapshot copy = create(
                Snapshot.class, "metadata: {name: old, annotations: {keelson.io/deleted: then}}\nspec: {volume: demo}");
        start(new PendingDeletions(api, view, clock));
        runFor(3);
        assertThat(read(copy).isMarkedForDeletion()).isFalse();

        Api.setFinalizers(client, copy, List.of(Names.FINALIZER));

        runUntil(() -> read(copy).isMarkedForDeletion());
    }

    @Test
    void aLostVolumeIsMadeAgainOnlyIfSomethingNeedsIt() {
        Authority lost = Samples.authority("id", 1, "a");
        Samples.replicas(lost).forEach(this::create);
        var held = HeldVolume.of(List.of(new HeldVolumeReport("a", "id", 0, lost, List.of("a"), Map.of())));
        Api.mergeStatus(client, storageNode("a", ""), Map.of("heldVolumes", held));
        start(new LostVolumes(api, view, new Dependents(api, view, claims), events, clock));
        runFor(3);
        assertThat(view.volumes.get("demo")).isEmpty();

        boundVolume();

        runUntil(() -> view.volumes.get("demo").flatMap(Volume::soughtId).equals(Optional.of("id")));
    }
}
