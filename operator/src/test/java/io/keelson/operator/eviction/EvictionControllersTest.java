package io.keelson.operator.eviction;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.keelson.crds.Condition;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.kube.Api;
import io.keelson.operator.MockClusterTest;
import io.keelson.operator.Samples;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EvictionControllersTest extends MockClusterTest {
    private Pod pod() {
        return create(Pod.class, """
                metadata: {name: db, namespace: shop, ownerReferences: [{kind: StatefulSet, name: db, controller: true}]}
                spec: {nodeName: a, volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
                status: {phase: Running}
                """);
    }

    @Test
    void aPodLeavesALostNodeOnlyOnceItsPeersHaveLostItTooAndItsVolumeIsFenced() {
        create(demo());
        boundVolume();
        VolumeAttachment attachment = attachment(true);
        Pod pod = pod();
        List<StorageNode> peers = List.of(storageNode("b", ""), storageNode("c", ""));
        create(Node.class, """
                metadata: {name: a}
                status: {conditions: [{type: Ready, status: Unknown, lastTransitionTime: "%s"}]}
                """, Samples.NOW);
        start(new NodeLoss(api, claims, notices, clock));
        runFor(3);
        assertThat(isGone(attachment)).isFalse();

        peers.forEach(peer -> Api.mergeStatus(client, peer, Map.of("unreachablePeers", List.of("a"))));
        runUntil(() -> isGone(attachment));
        runFor(3);

        assertThat(read(pod).getStatus().getConditions())
                .extracting(PodCondition::getReason)
                .contains(VolumeUser.REASON);
        assertThat(read(pod).getStatus().getPhase()).as("before the fence").isEqualTo("Running");
    }

    @Test
    void aVolumeIsDetachedFromANodeThatIsDeleted() {
        create(demo());
        boundVolume();
        Node host = create(Node.class, "metadata: {name: a}\nstatus: {}");
        VolumeAttachment attachment = attachment(true);
        start(new DeletedNodes(api, claims, new NodeLoss(api, claims, notices, clock), clock));
        runFor(3);
        assertThat(isGone(attachment)).isFalse();

        client.resource(host).delete();

        runUntil(() -> isGone(attachment));
    }

    @Test
    void anUnavailableVolumeWithoutPodsIsDetachedAfterFortyFiveSecondsOfWatching() {
        Volume volume = demo();
        var longAgo = Condition.of(Condition.READY, false, "NoQuorum", "Waiting.", Instant.EPOCH);
        create(volume.withStatus(VolumeStatus.of(
                Samples.plan(volume.authority().orElseThrow(), false, false), 1, List.of(longAgo), null)));
        boundVolume();
        VolumeAttachment attachment = attachment(true);
        start(new HeldPods(api, claims, notices, clock));

        runFor(44);
        assertThat(isGone(attachment)).isFalse();
        runFor(1);
        assertThat(isGone(attachment)).isTrue();
    }

    @Test
    void aPodIsDeletedWhenItsAgentReportsItsDeviceDead() {
        create(demo());
        boundVolume();
        Pod pod = pod();
        start(new DeadDevices(api, claims, notices, true, clock));

        storageNode("a", """
                attachments: [{volumeId: id, attachmentId: one, incarnation: one,
                  deviceFailure: {reason: DeviceDead, message: Dead., pods: ["%s"]}}],""".formatted(pod.getMetadata().getUid()));

        await(() -> isGone(pod));
    }
}
