package io.keelson.operator.claims;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Topology;
import io.keelson.operator.MockClusterTest;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ClaimControllersTest extends MockClusterTest {
    @Test
    void aClaimGetsAVolumeWhenItsClassComesAndTheVolumeGoesWithTheUnboundClaim() {
        start(new Provisioner(api, claims, notices, clock), new UnfinishedVolumes(api, claims, clock));
        PersistentVolumeClaim claim = create(PersistentVolumeClaim.class, """
                metadata: {name: data, namespace: shop, annotations: {%s: csi.keelson.io}}
                spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
                """, Annotations.PROVISIONER);
        String name = Order.volumeName(claim);
        await(() -> !client.v1().events().inNamespace("shop").list().getItems().isEmpty());

        create(StorageClass.class, "metadata: {name: fast}\nprovisioner: csi.keelson.io");
        await(() -> view.volumes.get(name).isPresent());
        runFor(3);
        assertThat(read(view.volumes.get(name).orElseThrow()).isMarkedForDeletion())
                .isFalse();

        client.resource(claim).delete();
        await(() -> view.volumes.get(name).filter(Volume::isMarkedForDeletion).isPresent());
    }

    @Test
    void anAttachmentHoldsItsVolumeThroughOverwritesAndGoesOnlyOnceTheAuthorityHasDroppedIt() {
        Volume volume = create(demo());
        patch(volume, """
                {"spec": {"attachTo": null}, "status": {"attachment": null}}""");
        boundVolume();
        start(new Attacher(api, claims, clock), new Detacher(api, claims, clock));
        VolumeAttachment attachment = attachment(false);
        await(() -> Attacher.isOnRecord(attachment, read(volume)));
        patch(volume, """
                {"metadata": {"annotations": null}, "spec": {"attachTo": null},
                 "status": {"attachment": {"id": "attachment-1", "node": "a", "uri": "nbd+unix://"}}}""");
        await(() -> Attacher.attached(read(attachment)) && Attacher.isOnRecord(attachment, read(volume)));

        client.resource(attachment).delete();
        await(() -> read(volume).wantedNode().isEmpty());
        runFor(3);
        assertThat(isGone(attachment)).isFalse();

        patch(volume, "{\"status\": {\"attachment\": null}}");
        await(() -> isGone(attachment));
    }

    @Test
    void aVolumeWhoseHolderWentWhileNoOperatorRanIsFreed() {
        Volume volume = create(demo());
        Api.mergeStatus(client, volume, Map.of("holder", new VolumeStatus.Holder("csi-1", "uid", "a")));

        start(new Detacher(api, claims, clock));

        await(() -> read(volume).wantedNode().isEmpty());
    }

    @Test
    void aReleasedVolumeIsDeletedOnlyOnceItIsDetached() {
        Volume volume = create(demo());
        PersistentVolume bound = boundVolume();
        VolumeAttachment attachment = attachment(true);
        start(new Reclaimer(api, claims, notices, clock));
        await(() -> read(volume).claim().equals(Optional.of("shop/data")));

        Api.mergeStatus(client, bound, Map.of("phase", "Released"));
        runFor(3);
        assertThat(read(volume).isMarkedForDeletion()).isFalse();

        client.resource(attachment).delete();
        runUntil(() -> read(volume).isMarkedForDeletion());
    }

    @Test
    void aClaimThatAsksForMoreGrowsItsVolume() {
        Volume volume = create(demo());
        boundVolume();
        start(new Resizer(api, claims, notices, clock));

        patch(
                client.persistentVolumeClaims()
                        .inNamespace("shop")
                        .withName("data")
                        .get(),
                """
                {"spec": {"resources": {"requests": {"storage": "2Gi"}}}}""");

        await(() -> read(volume).getSpec().sizeBytes() == 2L << 30);
    }

    @Test
    void anAffinityIsSetOnlyOnceEveryAgentsNodeHasTheLabel() {
        Node host = create(Node.class, "metadata: {name: a}");
        storageNode("a", "");
        PersistentVolume bound = boundVolume();
        start(new Affinities(api, claims, clock));
        runFor(3);
        assertThat(read(bound).getSpec().getNodeAffinity()).isNull();

        Api.mergeIfUnchanged(client, host, Map.of("labels", Map.of(Topology.ATTACHABLE, "true")), Map.of());

        await(() -> read(bound).getSpec().getNodeAffinity() != null);
    }

    @Test
    void volumeSnapshotsAreTakenWhenTheirCrdArrivesLater() {
        create(demo());
        start(new SnapshotSupport(api, claims, notices, manager, clock));
        runFor(5);
        assertThat(requests()).noneMatch(request -> request.contains("/apis/" + VolumeSnapshotContent.GROUP));

        define(VolumeSnapshotContent.class);
        create(VolumeSnapshotContent.class, """
                metadata: {name: content}
                spec: {driver: csi.keelson.io, source: {volumeHandle: demo/id}, volumeSnapshotRef: {uid: one}}
                """);

        runUntil(() -> view.snapshots.get("snapshot-one").isPresent());
    }
}
