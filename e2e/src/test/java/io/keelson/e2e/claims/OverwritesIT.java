package io.keelson.e2e.claims;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.Disasters;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// GitOps tools and people overwrite finalizers, labels, annotations and specs at any moment.
class OverwritesIT extends ClaimTest {
    private static final String HOLDER = "/metadata/annotations/keelson.io~1volume-attachment";

    @TempDir
    Path directory;

    @AfterEach
    void clear() {
        clearWithSnapshots();
        Await.until(
                "the snapshots and the deleted volumes to go",
                () -> api().list(Kind.SNAPSHOT).isEmpty()
                        && api().list(Kind.VOLUME).stream()
                                .noneMatch(volume -> volume.name().startsWith("pvc-")
                                        || volume.text("/status/authority/lineage/discarded")
                                                .equals("true")));
    }

    @Test
    void aPodKeepsItsDiskWhileItsVolumeIsOverwrittenAndTheNextPodGetsIt() {
        Volume volume = withPersistentVolume("{size: 64Mi}");
        String attachment = attach(volume, "node-1");
        String uri = volume.uri();
        CheckedWriter writer = writeTo(volume);

        cluster.kubectl("replace", "--filename", manifest(volume, "{size: 64Mi}"));
        assertThat(awaitAnswer(volume).text("/status/attachment/uri")).isEqualTo(uri);
        cluster.kubectl(
                "apply",
                "--server-side",
                "--force-conflicts",
                "--filename",
                manifest(volume, "{size: 64Mi, attachTo: node-2}"));
        assertThat(awaitAnswer(volume).text("/status/attachment/uri")).isEqualTo(uri);
        volume.await(
                "put right",
                found -> found.has(HOLDER) && found.text("/spec/attachTo").equals("node-1"));
        writer.awaitProgress();
        writer.stop();

        cluster.daemon(Home.OPERATOR).freeze();
        kubernetes.delete(kubernetes.attachment(attachment));
        strip("kvol", volume.name(), "annotations");
        cluster.daemon(Home.OPERATOR).thaw();
        attach(volume, "node-3");
        writer.verify(volume.uri());
    }

    @Test
    @Tag("long")
    void anAttachmentThatAnEarlierReleaseLetGoIsMadeAgain() {
        Volume volume = withPersistentVolume("{size: 64Mi}");
        String attachment = attach(volume, "node-1");
        Disasters.write(volume, 1);

        cluster.daemon(Home.OPERATOR).kill();
        cluster.kubectl("replace", "--filename", manifest(volume, "{size: 64Mi}"));
        cluster.kubectl(
                "patch",
                "kvol",
                volume.name(),
                "--subresource=status",
                "--type=merge",
                "-p",
                "{\"status\": {\"holder\": null}}");
        cluster.start(Home.OPERATOR);

        Await.until("the VolumeAttachment to name an attachment that serves", () -> {
            Resource found = volume.get();
            String named = kubernetes
                    .attachment(attachment)
                    .getStatus()
                    .getAttachmentMetadata()
                    .get("attachmentId");
            return found.has(HOLDER)
                    && found.has("/status/attachment/uri")
                    && found.text("/status/attachment/id").equals(named);
        });
        Disasters.assertHolds(volume, 1);
    }

    @Test
    void replicasThatLostTheirLabelsStillElectAPrimary() {
        Volume volume = remoteVolume();
        CheckedWriter writer = writeTo(volume);

        volume.voters().forEach(replica -> strip("krep", replica.name(), "labels"));

        assertEachReplicaServes(volume, writer);
    }

    @Test
    @Tag("long")
    void aDeletedVolumeThatLosesItsFinalizerStillHasItsSnapshot() {
        Volume volume = create("{size: 64Mi, attachTo: node-1}");
        Disasters.write(volume, 1);
        volume.snapshot("monday");
        volume.change("{attachTo: null}");
        api().delete(Kind.VOLUME, volume.name());
        awaitObstacle(volume, "Accepted", "HasSnapshots");

        strip("kvol", volume.name(), "finalizers");

        Disasters.assertHolds(create("{size: 64Mi, attachTo: node-2, source: {snapshot: monday}}"), 1);
        awaitObstacle(volume, "Accepted", "HasSnapshots");
    }

    @Test
    void aVolumeThatIsPrunedAndAppliedAgainUnderAPodComesBackWithItsData() {
        kubernetes.node("node-1", "{}");
        Volume volume = withPersistentVolume("{size: 64Mi}");
        attach(volume, "node-1");
        String uri = volume.uri();
        CheckedWriter writer = writeTo(volume);
        api().delete(Kind.VOLUME, volume.name());

        cluster.daemon(Home.OPERATOR).freeze();
        cluster.kubectl("replace", "--filename", manifest(volume, "{size: 64Mi}"));
        cluster.kubectl("create", "--filename", manifest(volume, "{size: 64Mi}"));
        cluster.daemon(Home.OPERATOR).thaw();

        assertThat(volume.awaitHealthy().text("/status/attachment/uri")).isEqualTo(uri);
        writer.awaitProgress();
        assertEachReplicaServes(volume, writer);
    }

    @Test
    @Tag("long")
    void aClaimedVolumeThatIsPrunedWithItsReplicasAndLosesItsFinalizerKeepsItsData() {
        Volume volume = withPersistentVolume("{size: 64Mi, replicas: 4, attachTo: node-1}");
        Disasters.write(volume, 1);
        volume.change("{attachTo: null}");
        api().delete(Kind.VOLUME, volume.name());
        volume.voters().forEach(replica -> api().delete(Kind.REPLICA, replica.name()));
        awaitObstacle(volume, "Accepted", "StillClaimed");

        strip("kvol", volume.name(), "finalizers");

        volume.await("recovered", found -> found.is("Ready"));
        volume.attachTo("node-2");
        Disasters.assertHolds(volume, 1);
    }

    @Test
    @Tag("long")
    void aNamesakeThatIsPrunedBeforeItHasDataDoesNotStandInTheWay() {
        Volume volume = withPersistentVolume("{size: 64Mi, attachTo: node-1}");
        Disasters.write(volume, 1);
        api().delete(Kind.VOLUME, volume.name());

        cluster.daemon(Home.OPERATOR).freeze();
        strip("kvol", volume.name(), "finalizers");
        api().create(Kind.VOLUME, volume.name(), "{size: 64Mi}");
        setFinalizer(volume);
        api().delete(Kind.VOLUME, volume.name());
        cluster.daemon(Home.OPERATOR).thaw();

        Disasters.assertHolds(volume, 1);
    }

    @Test
    @Tag("long")
    void aSnapshotThatIsDeletedDuringARecoveryStaysDeleted() {
        Volume volume = withPersistentVolume("{size: 64Mi}");
        volume.snapshot("monday");
        Daemon awaited = cluster.daemon(volume.spareNode());
        api().delete(Kind.VOLUME, volume.name());
        awaited.freeze();
        strip("kvol", volume.name(), "finalizers");
        awaitObstacle(volume, "Ready", "AuthorityBehind");

        api().delete(Kind.SNAPSHOT, "monday");
        api().await(Kind.STORAGE_NODE, awaited.name(), "silent", node -> !node.is("Ready"));
        awaited.thaw();

        volume.await(
                "recovered, with no snapshot",
                found -> found.is("Ready") && !found.toString().contains("monday"));
        api().awaitGone(Kind.SNAPSHOT, "monday");
    }

    @Test
    void aVolumeThatWaitsForItsStoresIsNotTurnedIntoAnEmptyOne() {
        Volume volume = create("{size: 64Mi, recover: {volumeId: 3f9a0c5e7b1d24688a40c1de}}");

        assertThatThrownBy(() -> cluster.kubectl("replace", "--filename", manifest(volume, "{size: 64Mi}")))
                .hasMessageContaining("recover stays until");
    }

    @Test
    @Tag("long")
    void aCloneOutlastsTheLossOfItsAnnotationsAndKeepsItsFilesystem() {
        Volume source = bound("source", "parameters: {csi.storage.k8s.io/fstype: ext4}");
        source.awaitHealthy();
        kubernetes.storageClass("clone", "parameters: {csi.storage.k8s.io/fstype: xfs, nodeSelector: fill=now}");
        var clone = new Volume(
                api(),
                kubernetes.claim("clone", ONCE + ", dataSource: {kind: PersistentVolumeClaim, name: source}", "300Mi"));
        String uid = clone.await("waiting", found -> found.has("/status/phase")).text("/metadata/uid");

        strip("pvc", "clone", "annotations");
        cluster.kubectl("annotate", "kvol", clone.name(), "keelson.io/filesystem-", "keelson.io/binding-");
        kubernetes.offer("clone");
        cluster.kubectl("label", "knode", "--all", "fill=now");
        String filesystem =
                kubernetes.bind("clone", clone.name()).getSpec().getCsi().getFsType();
        cluster.kubectl("label", "knode", "--all", "fill-");

        assertThat(List.of(clone.get().text("/metadata/uid"), filesystem)).containsExactly(uid, "ext4");
    }

    @Test
    @Tag("long")
    void anOldCopyOfItsAnnotationsDoesNotDeleteARetainedVolume() {
        Volume volume = bound("kept", "reclaimPolicy: Retain");
        String attachment = attach(volume, "node-1");
        Disasters.write(volume, 1);
        kubernetes.detach(attachment);
        abandon("kept", volume);

        assertOutlivesAnOldAnnotation(volume);

        // A Volume that is made again has no history of changes.
        volume.change("{attachTo: null}");
        String id = volume.get().text("/status/authority/volumeId");
        cluster.daemon(Home.OPERATOR).kill();
        api().delete(Kind.VOLUME, volume.name());
        strip("kvol", volume.name(), "finalizers");
        api().create(Kind.VOLUME, volume.name(), "{size: 64Mi, recover: {volumeId: '%s'}}".formatted(id));
        cluster.start(Home.OPERATOR);
        volume.awaitHealthy();
        assertOutlivesAnOldAnnotation(volume);
        volume.delete();
    }

    @Test
    @Tag("long")
    void anOldCopyOfItsAnnotationsDoesNotDeleteARetainedCloneThatWasNeverUsed() {
        Volume source = bound("source", "parameters: {}");
        String attachment = attach(source, "node-1");
        Disasters.write(source, 1);
        kubernetes.detach(attachment);
        String fields = ONCE + ", dataSource: {kind: PersistentVolumeClaim, name: source}";
        var clone = new Volume(api(), kubernetes.provision("kept", "reclaimPolicy: Retain", fields, "64Mi"));
        abandon("kept", clone);

        assertOutlivesAnOldAnnotation(clone);
        clone.delete();
    }

    private void abandon(String claim, Volume volume) {
        kubernetes.release(claim, volume.name());
        api().delete(Kind.PERSISTENT_VOLUME, volume.name());
        api().awaitGone(Kind.PERSISTENT_VOLUME, volume.name());
    }

    private static void assertOutlivesAnOldAnnotation(Volume volume) {
        api().annotate(Kind.VOLUME, volume.name(), "keelson.io/provisioning", "true");

        assertThat(volume.await(
                                "judged",
                                found -> !found.has("/metadata/annotations/keelson.io~1provisioning")
                                        || found.has("/metadata/deletionTimestamp"))
                        .has("/metadata/deletionTimestamp"))
                .isFalse();
        volume.attachTo("node-2");
        Disasters.assertHolds(volume, 1);
    }

    private Volume bound(String name, String classFields) {
        return new Volume(api(), kubernetes.provision(name, classFields, ONCE, "64Mi"));
    }

    /// As a repository would have the two.
    private static Volume withPersistentVolume(String spec) {
        Volume volume = create(spec);
        api().create(Kind.PERSISTENT_VOLUME, volume.name(), """
                {capacity: {storage: 64Mi}, accessModes: [ReadWriteOnce], claimRef: {namespace: default, name: data},
                 csi: {driver: csi.keelson.io, volumeHandle: %s}}""".formatted(volume.name()));
        return volume;
    }

    private String attach(Volume volume, String node) {
        String attachment = kubernetes.attach(volume.name(), node);
        kubernetes.awaitAttached(attachment);
        return attachment;
    }

    private static Resource awaitAnswer(Volume volume) {
        long generation = volume.get().number("/metadata/generation");
        return volume.await("planned anew", found -> found.number("/status/observedGeneration") >= generation);
    }

    private Path manifest(Volume volume, String spec) {
        Path file = directory.resolve("volume.yaml");
        Folders.write(
                file,
                "apiVersion: keelson.io/v1alpha1\nkind: Volume\nmetadata: {name: %s}\nspec: %s"
                        .formatted(volume.name(), spec));
        return file;
    }

    private static void setFinalizer(Volume volume) {
        String patch = "{\"metadata\": {\"finalizers\": [\"keelson.io/stores\"]}}";
        cluster.kubectl("patch", "kvol", volume.name(), "--type=merge", "-p", patch);
    }

    private static void strip(String kind, String name, String field) {
        cluster.kubectl("patch", kind, name, "--type=merge", "-p", "{\"metadata\": {\"%s\": null}}".formatted(field));
    }
}
