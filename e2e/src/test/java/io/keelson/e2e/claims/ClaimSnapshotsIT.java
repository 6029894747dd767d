package io.keelson.e2e.claims;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimCondition;
import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Daemon;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.SnapshotController;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// VolumeSnapshots, data sources and expansion, with the test in the place of Kubernetes' controllers.
class ClaimSnapshotsIT extends ClaimTest {
    private static final String FAILED = "ProvisioningFailed";

    private final SnapshotController controller = new SnapshotController(cluster::kubectl);

    @AfterEach
    void clear() {
        clearWithSnapshots();
        Await.until("the claims' volumes to go", () -> api().list(Kind.VOLUME).isEmpty());
    }

    private Volume bound(String name, String classFields) {
        kubernetes.storageClass(name, classFields);
        var volume = new Volume(api(), kubernetes.claim(name, ONCE));
        kubernetes.bind(name, volume.name());
        return volume;
    }

    private void claimFrom(String name, String snapshot, String fields) {
        kubernetes.storageClass(name, "parameters: {}");
        kubernetes.claim(
                name,
                "%s, dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: %s}"
                        .formatted(fields, snapshot));
    }

    @Test
    void theExampleRestoresAndClonesAClaimThatMayThenGo() {
        Volume source = bound("hello", "parameters: {}");
        String attachment = kubernetes.attach(source.name(), "node-1");
        CheckedWriter writer = writeTo(source);
        writer.stop();
        controller.installDefinitions();
        kubernetes.storageClass("keelson", "parameters: {csi.storage.k8s.io/fstype: xfs}");
        cluster.kubectl("apply", "--filename", Build.root().resolve("examples/snapshots/claims.yaml"));
        offer("hello-restored");
        kubernetes.awaitEvent("hello-restored", FAILED, "is not ready to use");
        offer("hello-clone");
        assertHolds("hello-clone", writer);

        Resource content = controller.take("hello-monday", "Delete");
        assertThat(content.number("/status/restoreSize")).isEqualTo(SIZE);
        assertThat(content.number("/status/creationTime")).isGreaterThan(1_700_000_000_000_000_000L);
        kubernetes.detach(attachment);
        kubernetes.release("hello", source.name());
        api().awaitGone(Kind.PERSISTENT_VOLUME, source.name());
        awaitObstacle(source, "Accepted", "HasSnapshots");
        assertHolds("hello-restored", writer);

        controller.delete("hello-monday");
        api().awaitGone(Kind.VOLUME, source.name());
        assertThat(api().list(Kind.SNAPSHOT)).isEmpty();
        controller.deleteDefinitions();
    }

    private void offer(String claim) {
        cluster.kubectl("annotate", "pvc", claim, "volume.kubernetes.io/storage-provisioner=csi.keelson.io");
    }

    private void assertHolds(String claim, CheckedWriter writer) {
        var volume =
                new Volume(api(), "pvc-" + kubernetes.claim(claim).getMetadata().getUid());
        assertThat(kubernetes.bind(claim, volume.name()).getSpec().getCsi().getFsType())
                .as("the source's, not the class's")
                .isEqualTo("ext4");
        assertThat(volume.get().text("/status/authority/lineage/origin/filled")).isEqualTo("true");
        kubernetes.attach(volume.name(), "node-2");
        writer.verify(volume.uri());
    }

    @Test
    @Tag("long")
    void aSnapshotGoesOnlyWhereItMayAndIsDeletedOnlyWhenThatIsMeant() {
        bound("data", "parameters: {}");
        controller.installDefinitions();
        List.of("kept", "doomed", "borrowed").forEach(name -> controller.request(name, "data"));
        String kept = controller.take("kept", "Retain").text("/status/snapshotHandle");
        String doomed = controller.take("doomed", "Delete").text("/status/snapshotHandle");

        controller.markReady("borrowed", "kept");
        claimFrom("borrower", "borrowed", ONCE);
        claimFrom("raw", "kept", ONCE + ", volumeMode: Block");
        claimFrom("lost", "never", ONCE);
        controller.createContent("stray", "deletionPolicy: Delete, source: {volumeHandle: gone/id}", "uid");
        kubernetes.awaitEvent("borrower", FAILED, "is not ready to use");
        kubernetes.awaitEvent("raw", FAILED, "allow-volume-mode-change");
        kubernetes.awaitEvent("lost", FAILED, "does not exist");
        controller.awaitContent(
                "stray", "refused", found -> found.text("/status/error/message").contains("No Volume matches"));
        assertThat(api().list(Kind.VOLUME)).hasSize(1);
        controller.delete("stray");

        controller.delete("kept");
        controller.createContent("adopted", "deletionPolicy: Retain, source: {snapshotHandle: %s}".formatted(kept), "");
        controller.awaitContent("adopted", "ready", found -> found.number("/status/restoreSize") == SIZE);
        controller.markDeleted("doomed");
        controller.deleteDefinitions();
        assertThat(api().list(Kind.SNAPSHOT))
                .noneMatch(snapshot -> snapshot.has("/metadata/deletionTimestamp"))
                .extracting(Resource::name)
                .containsExactlyInAnyOrder(kept, doomed);
    }

    /// Backup tools let the application write again as soon as they see a handle.
    @Test
    void aContentHasNoHandleUntilTheSnapshotIsCut() {
        Volume volume = bound("data", "parameters: {replicas: '1'}");
        volume.awaitHealthy();
        controller.installDefinitions();
        Daemon agent = agentOf(volume.primary());
        agent.freeze();

        controller.createContent(
                "early", "deletionPolicy: Delete, source: {volumeHandle: %s}".formatted(volume.name()), "uid");
        Resource waiting = controller.awaitContent("early", "begun", found -> found.has("/status/readyToUse"));
        agent.thaw();

        assertThat(waiting.has("/status/snapshotHandle")).isFalse();
        Resource cut = controller.awaitContent("early", "cut", found -> found.has("/status/snapshotHandle"));
        assertThat(cut.text("/status/readyToUse")).isEqualTo("true");
        controller.delete("early");
        controller.deleteDefinitions();
    }

    @Test
    void anInfeasibleExpansionTakesASmallerRetry() {
        Volume volume = bound("data", "allowVolumeExpansion: true");
        String bound = "{\"status\": {\"phase\": \"Bound\", \"capacity\": {\"storage\": \"64Mi\"}}}";
        cluster.kubectl("patch", "pvc", "data", "--subresource=status", "--type=merge", "-p", bound);
        kubernetes.attach(volume.name(), "node-1");
        CheckedWriter writer = writeTo(volume);

        kubernetes.request("data", "15Ti");
        assertThat(awaitStage("ControllerResizeInfeasible").getStatus().getConditions())
                .singleElement()
                .matches(condition -> condition.getMessage().contains("no room"));
        kubernetes.awaitEvent("data", "VolumeResizeFailed", "lower the claim's request");
        writer.awaitProgress();

        kubernetes.request("data", "100M");
        assertThat(awaitStage("NodeResizePending").getStatus().getConditions())
                .extracting(PersistentVolumeClaimCondition::getType)
                .containsExactly("FileSystemResizePending");
        assertThat(kubernetes
                        .persistentVolume(volume.name())
                        .getSpec()
                        .getCapacity()
                        .get("storage")
                        .getNumericalAmount())
                .isEqualByComparingTo("100003840");
        assertThat(volume.get().is("Accepted")).isTrue();
        writer.stop();
    }

    private PersistentVolumeClaim awaitStage(String stage) {
        return Await.value(
                "the claim to be at " + stage,
                () -> Optional.of(kubernetes.claim("data"))
                        .filter(claim -> stage.equals(
                                claim.getStatus().getAllocatedResourceStatuses().get("storage"))));
    }
}
