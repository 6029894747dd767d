package io.keelson.e2e.claims;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Await;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/// What the operator does with an agent's reports of its devices. The test is that agent.
class DeadDevicesIT extends ClaimTest {
    private static final String NODE = "reporter";
    private static final String OWNED =
            "ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: a, controller: true}]";

    private HasMetadata storageNode;

    @BeforeEach
    void addNode() {
        kubernetes.node(NODE, "{}");
        kubernetes.apply("""
                {apiVersion: keelson.io/v1alpha1, kind: StorageNode, metadata: {name: %s},
                  spec: {address: 127.0.0.1, port: 1, fingerprint: none, versions: {protocol: 2, store: 2, authority: 2}}}""".formatted(NODE));
        storageNode = api().client()
                .genericKubernetesResources("keelson.io/v1alpha1", "StorageNode")
                .withName(NODE)
                .get();
    }

    @AfterEach
    void clear() {
        kubernetes.delete(storageNode);
        kubernetes.clear();
        Await.until("the volumes to go", () -> api().list(Kind.VOLUME).isEmpty());
    }

    @Test
    void onlyTheNamedPodsThatHaveTheVolumeAndAControllerAreDeleted() {
        String volumeId = claim("data").awaitHealthy().text("/status/authority/volumeId");
        claim("other");
        Pod stranger = pod("a-stranger", "other", OWNED);
        pod("b-successor", "data", OWNED);
        Pod bare = pod("c-bare", "data", "");
        Pod owned = pod("d-owned", "data", OWNED);
        Pod ending = pod("a-ending", "data", OWNED);
        api().client().resource(ending).delete();

        kubernetes.mergeStatus(storageNode, """
                {attachments: [{volumeId: '%s', attachmentId: a, incarnation: a,
                  deviceFailure: {reason: DeviceDead, message: It is dead., pods: %s}}]}""".formatted(
                        volumeId,
                        Stream.of(stranger, bare, owned, ending)
                                .map(pod -> pod.getMetadata().getUid())
                                .toList()));

        kubernetes.awaitEvent("c-bare", "DeviceDead", "Delete the pod and make it again");
        kubernetes.awaitEvent("d-owned", "DeviceDead", "The pod is deleted");
        assertThat(Stream.of("a-ending", "d-owned").map(kubernetes::pod))
                .extracting(pod -> pod.getMetadata().getDeletionGracePeriodSeconds())
                .containsOnly(10L);
        assertThat(Stream.of("a-stranger", "b-successor", "c-bare").map(kubernetes::pod))
                .noneMatch(Pod::isMarkedForDeletion);
    }

    @Test
    void theNodesLabelFollowsItsDriver() {
        kubernetes.mergeStatus(storageNode, "{deviceDriver: Nbd}");
        awaitLabel("nbd");

        kubernetes.mergeStatus(storageNode, "{deviceDriver: Fuse}");
        awaitLabel("fuse");
        kubernetes.awaitEvent(NODE, "SlowDevices", "FUSE");
    }

    private void awaitLabel(String driver) {
        Await.until(
                "the label " + driver,
                () -> driver.equals(
                        kubernetes.node(NODE).getMetadata().getLabels().get("keelson.io/device-driver")));
    }

    private Volume claim(String name) {
        kubernetes.storageClass(name, "parameters: {replicas: '1'}");
        String volume = kubernetes.claim(name, "accessModes: [ReadWriteOnce]");
        kubernetes.bind(name, volume);
        return new Volume(api(), volume);
    }

    private Pod pod(String name, String claim, String metadata) {
        kubernetes.apply("""
                {apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: default, %s},
                  spec: {nodeName: %s, terminationGracePeriodSeconds: 600, containers: [{name: main, image: none}],
                    volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]}}""".formatted(name, metadata, NODE, claim));
        return kubernetes.pod(name);
    }
}
