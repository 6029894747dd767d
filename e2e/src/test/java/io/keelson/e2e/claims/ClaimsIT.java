package io.keelson.e2e.claims;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.Pod;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Daemon;
import io.keelson.e2e.support.CheckedWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.extension.TestWatcher;
import org.junit.jupiter.api.io.TempDir;

/// Claims against a real API server and real agents, with two operators at work.
class ClaimsIT extends ClaimTest {
    private static final String ATTACHABLE = "topology.keelson.io/attachable";
    private static final String FAILED = "ProvisioningFailed";

    @TempDir
    static Path secondOperator;

    /// The cluster that it knows is deleted after a failure.
    @RegisterExtension
    static final TestWatcher STOP_AFTER_FAILURE = new TestWatcher() {
        @Override
        public void testFailed(ExtensionContext test, Throwable cause) {
            stopSecondOperator();
        }
    };

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(ClaimsIT::stopSecondOperator));
    }

    @BeforeEach
    void startSecondOperator() {
        var second = new Daemon(secondOperator);
        if (!second.isRunning()) {
            second.start(cluster.operatorCommand());
            second.await("the second operator to start", () -> second.logTail().contains("is running"));
        }
    }

    @AfterEach
    void clear() {
        kubernetes.clear();
        Await.until(
                "the claims' volumes to go",
                () -> api().list(Kind.VOLUME).stream()
                        .noneMatch(volume -> volume.name().startsWith("pvc-")));
    }

    @AfterAll
    static void stopSecondOperator() {
        Daemon.stopTogether(List.of(new Daemon(secondOperator)));
    }

    @Test
    void aClaimIsPlacedByItsPodMovesWithItAndTakesItsDataWhenItGoes() {
        kubernetes.node("node-2", "{topology.kubernetes.io/zone: east, storage: 'yes'}");
        kubernetes.node("node-3", "{topology.kubernetes.io/zone: west, storage: 'yes'}");
        kubernetes.node("node-4", "{topology.kubernetes.io/zone: east, storage: 'yes'}");
        kubernetes.storageClass(
                "shop",
                "volumeBindingMode: WaitForFirstConsumer, parameters: {replicas: '2', nodeSelector: storage=yes}");
        var volume = new Volume(api(), kubernetes.claim("shop", ONCE));
        kubernetes.schedule("shop", "no-agent");
        kubernetes.awaitEvent("shop", FAILED, "No Keelson agent runs on no-agent");
        assertThat(kubernetes.claim("shop").getMetadata().getAnnotations())
                .doesNotContainKey("volume.kubernetes.io/selected-node");
        assertThat(api().list(Kind.VOLUME)).isEmpty();

        kubernetes.schedule("shop", "node-4");
        PersistentVolume made = kubernetes.bind("shop", volume.name());
        String first = kubernetes.attach(volume.name(), "node-4");
        kubernetes.awaitAttached(first);
        assertThat(volume.awaitHealthy().text("/status/authority/granted/claim"))
                .isEqualTo("default/shop");
        assertThat(volume.voters()).extracting(Volume.Replica::node).containsExactly("node-4", "node-3");
        assertThat(made.getSpec().getCsi().getVolumeHandle())
                .endsWith("/" + volume.get().text("/status/authority/volumeId"));

        CheckedWriter writer = writeTo(volume);
        String second = kubernetes.attach(volume.name(), "node-1");
        assertThat(kubernetes.awaitAttachError(second)).contains("in use on node-4");
        writer.awaitProgress();
        kubernetes.delete(kubernetes.node("node-4"));
        kubernetes.detach(first);
        kubernetes.awaitAttached(second);
        writer.awaitBroken();
        writer.verify(volume.uri());

        Path store = storeOf(volume.primary());
        kubernetes.release("shop", volume.name());
        kubernetes.delete(made);
        writer.verify(volume.uri());
        assertThat(volume.get().has("/metadata/deletionTimestamp"))
                .as("deleted while attached")
                .isFalse();
        kubernetes.detach(second);
        api().awaitGone(Kind.PERSISTENT_VOLUME, volume.name());
        api().awaitGone(Kind.VOLUME, volume.name());
        assertThat(store).doesNotExist();
    }

    @Test
    void aRetainedVolumeOutlivesItsClaimAndServesAStaticOne() {
        Volume volume = bound("kept", "reclaimPolicy: Retain");
        String attachment = kubernetes.attach(volume.name(), "node-1");
        kubernetes.awaitAttached(attachment);
        CheckedWriter writer = writeTo(volume);
        writer.stop();
        kubernetes.detach(attachment);
        kubernetes.release("kept", volume.name());
        api().delete(Kind.PERSISTENT_VOLUME, volume.name());
        api().awaitGone(Kind.PERSISTENT_VOLUME, volume.name());

        staticVolume("stale", volume.name() + "/another-id", "Retain");
        assertThat(kubernetes.awaitAttachError(kubernetes.attach("stale", "node-2")))
                .contains("No Volume matches");
        staticVolume("static", volume.name(), "Delete");
        kubernetes.claim("again", ONCE + ", volumeName: static");
        kubernetes.bind("again", "static");
        kubernetes.awaitAttached(kubernetes.attach("static", "node-2"));

        writer.verify(volume.uri());
        volume.await(
                "the new claim's",
                status -> status.text("/status/authority/granted/claim").equals("default/again"));
        api().delete(Kind.PERSISTENT_VOLUME, "stale");
        kubernetes.detach("stale-node-2");
        api().awaitGone(Kind.PERSISTENT_VOLUME, "stale");
    }

    @Test
    void aRefusedClaimIsToldTheFixAndLeaksNothing() {
        List.of("many", "clone", "populated").forEach(name -> kubernetes.storageClass(name, "parameters: {}"));
        kubernetes.storageClass("typo", "parameters: {replica: '2'}");
        kubernetes.claim("many", "accessModes: [ReadWriteMany]");
        kubernetes.claim("clone", ONCE + ", dataSource: {kind: PersistentVolumeClaim, name: many}");
        kubernetes.claim("populated", ONCE + ", dataSourceRef: {apiGroup: example.com, kind: Image, name: debian}");
        kubernetes.claim("typo", ONCE);
        kubernetes.awaitEvent("many", FAILED, "with ReadWriteOnce");
        kubernetes.awaitEvent("clone", FAILED, "Claim many is not bound yet");
        kubernetes.awaitEvent("populated", "Provisioning", "populator of Image");
        kubernetes.awaitEvent("typo", FAILED, "'replica' is unknown");
        assertThat(api().list(Kind.VOLUME)).isEmpty();

        kubernetes.storageClass("large", "parameters: {replicas: '5', minReplicas: '5'}");
        kubernetes.storageClass("tagged", "parameters: {diskSelector: ssd}");
        String corrected = kubernetes.claim("large", ONCE);
        String abandoned = kubernetes.claim("tagged", ONCE);
        kubernetes.awaitEvent("large", FAILED, "Add a node");
        kubernetes.awaitEvent("tagged", FAILED, "a disk tagged ssd");
        assertThat(api().list(Kind.PERSISTENT_VOLUME)).isEmpty();

        kubernetes.delete(kubernetes.claim("tagged"));
        api().awaitGone(Kind.VOLUME, abandoned);
        kubernetes.storageClass("large", "parameters: {replicas: '1'}");
        kubernetes.bind("large", corrected);
    }

    @Test
    @Tag("long")
    void podsLeaveANodeOnlyOnceItsPeersHaveLostItAndTheFenceStands() {
        kubernetes.node("node-1", "{}");
        cluster.kubectl("label", "knode/node-1", "only=here");
        Volume moving = bound("moving", "parameters: {}");
        bound("staying", "parameters: {}");
        bound("lonely", "parameters: {replicas: '1', nodeSelector: only=here}");
        cluster.kubectl("label", "knode/node-1", "only-");
        kubernetes.run("moving", "node-1", "{}");
        String kept = kubernetes.run("staying", "node-1", "{keelson.io/evict-on-node-loss: 'false'}");
        String held = kubernetes.run("lonely", "node-1", "{}");
        long epoch = moving.awaitHealthy().number("/status/epoch");
        CheckedWriter writer = writeTo(moving);

        kubernetes.markNotReady("node-1");
        kubernetes.awaitEvent("moving", "NotEvicted", "still answers its peers");
        writer.awaitProgress();

        CompletableFuture<Long> fenced = kubernetes.revisionOfFence(moving.name());
        cluster.daemon("node-1").freeze();
        Pod evicted = kubernetes.awaitDeletedByForce("moving");
        Await.until("the fence", fenced::isDone);
        assertThat(fenced.join()).as("the fence comes first").isLessThan(FakeKubernetes.revision(evicted));
        assertThat(evicted.getStatus().getPhase()).isEqualTo("Failed");
        assertThat(moving.epoch()).isGreaterThan(epoch);
        Await.until(
                "the volume to be out of use",
                () -> kubernetes.node("node-1").getStatus().getVolumesInUse().size() == 2);
        kubernetes.awaitAttached(kubernetes.attach(moving.name(), "node-2"));
        kubernetes.awaitEvent("staying", "NotEvicted", "opts out");
        kubernetes.awaitEvent("lonely", "NotEvicted", "too few replicas");
        assertThat(List.of(kept, held))
                .noneMatch(name -> kubernetes.attachment(name).isMarkedForDeletion());

        kubernetes.delete(kubernetes.pod("lonely"));
        Await.until("the Unavailable volume to let its pod go", () -> kubernetes.attachment(held) == null);

        cluster.daemon("node-1").thaw();
        writer.awaitBroken();
        writer.verify(moving.uri());
    }

    @Test
    void podsAreKeptToNodesThatCanAttachOnceAllOfThemSaySo() {
        kubernetes.node("node-1", "{%s: 'true'}".formatted(ATTACHABLE));
        kubernetes.node("node-2", "{}");
        kubernetes.node("no-agent", "{}");
        String zones = "allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a, b]}]}]";
        Volume early = bound("early", "parameters: {}");
        assertThat(affinityOf(bound("zoned", zones))).isEqualTo("zone In [a, b]");
        assertThat(affinityOf(early)).isEmpty();

        kubernetes.node("node-2", "{%s: 'true'}".formatted(ATTACHABLE));

        Await.until("the affinity", () -> affinityOf(early).equals(ATTACHABLE + " In [true]"));
        assertThat(affinityOf(bound("late", zones))).isEqualTo("zone In [a, b] " + ATTACHABLE + " In [true]");
    }

    @Test
    void aTaintedNodeGetsNoFirstReplica() {
        kubernetes.apply("""
                {apiVersion: v1, kind: Node, metadata: {name: node-4},
                  spec: {taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]}}""");
        Volume volume = bound("wide", "parameters: {replicas: '4'}");
        assertThat(awaitObstacle(volume, "Placed", "TooFewNodes"))
                .contains("node-4 has the taint node-role.kubernetes.io/control-plane", "agent.tolerations");

        cluster.kubectl("taint", "node", "node-4", "node-role.kubernetes.io/control-plane-");
        volume.awaitHealthy();
        cluster.kubectl("taint", "node", "node-4", "storage:NoSchedule");

        bound("more", "parameters: {replicas: '4'}").awaitHealthy();
    }

    private String affinityOf(Volume volume) {
        return Stream.ofNullable(
                        kubernetes.persistentVolume(volume.name()).getSpec().getNodeAffinity())
                .flatMap(affinity -> affinity.getRequired().getNodeSelectorTerms().stream())
                .flatMap(term -> term.getMatchExpressions().stream())
                .map(each -> each.getKey() + " " + each.getOperator() + " " + each.getValues())
                .collect(Collectors.joining(" "));
    }

    private Volume bound(String name, String classFields) {
        kubernetes.storageClass(name, classFields);
        var volume = new Volume(api(), kubernetes.claim(name, ONCE));
        kubernetes.bind(name, volume.name());
        return volume;
    }

    private static void staticVolume(String name, String handle, String policy) {
        api().create(Kind.PERSISTENT_VOLUME, name, """
                {capacity: {storage: 64Mi}, accessModes: [ReadWriteOnce], claimRef: {namespace: default, name: again},
                  persistentVolumeReclaimPolicy: %s, csi: {driver: csi.keelson.io, volumeHandle: %s}}""".formatted(policy, handle));
    }
}
