package io.keelson.e2e.claims;

import static io.keelson.e2e.support.Disasters.assertHolds;
import static io.keelson.e2e.support.Disasters.write;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.PersistentVolumeSpec;
import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.cluster.EtcdBackup;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.Disasters;
import io.keelson.e2e.support.Plugin;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// `kubectl keelson recover` and `release`, on nodes that keep their names.
class RecoverIT extends ClaimTest {
    private static final String CLAIM = "recovered";
    private static final String MODES = "accessModes: [ReadWriteOncePod]";
    private static final String CLASS =
            "mountOptions: [noatime], parameters: {csi.storage.k8s.io/fstype: xfs, replicas: '2'}";

    private final Disasters disasters = new Disasters(cluster);

    @BeforeEach
    void playKubernetes() {
        // Or the operator would take these nodes for lost, and detach their volumes.
        List.of("node-1", "node-2", "node-3").forEach(node -> kubernetes.node(node, "{}"));
    }

    @AfterEach
    void clear() {
        clearWithSnapshots();
    }

    @Test
    @Tag("long")
    void withEtcdWipedAClaimGetsItsDataAndSnapshotBackAndAClientSeesOnlyAPause() {
        Volume claimed = claimedVolume();
        write(claimed, 1);
        claimed.snapshot("before");
        write(claimed, 2);
        PersistentVolumeSpec before =
                kubernetes.persistentVolume(claimed.name()).getSpec();
        Volume busy = remoteVolume();
        CheckedWriter writer = writeTo(busy);
        String uri = busy.uri();

        disasters.wipeEtcd();
        playKubernetes();
        String shown = plugin.run("recover");

        assertThat(shown).contains(claimed.name(), "default/" + CLAIM, busy.name(), "Recovered");
        assertThat(busy.uri()).isEqualTo(uri);
        writer.awaitProgress();
        writer.stop();
        writer.verify(uri);
        PersistentVolumeSpec after = kubernetes.persistentVolume(claimed.name()).getSpec();
        before.setPersistentVolumeReclaimPolicy("Retain");
        before.getClaimRef().setUid(null);
        assertThat(after).isEqualTo(before);

        kubernetes.storageClass(CLAIM, CLASS);
        String empty = kubernetes.claim(CLAIM, MODES);
        kubernetes.awaitEvent(CLAIM, "ProvisioningFailed", "is kept for this claim");
        assertThat(api().find(Kind.VOLUME, empty)).isEmpty();
        kubernetes.bind(CLAIM, claimed.name());
        kubernetes.awaitAttached(kubernetes.attach(claimed.name(), "node-3"));
        assertHolds(claimed, 2);
        assertHolds(restore("before", "300Mi"), 1);
    }

    @Test
    @Tag("long")
    void withTheOperatorGoneTheDefinitionsAreReleasedAndNothingIsRecoveredOverANewVolume() {
        Volume volume = localVolume();
        String id = idOf(volume);
        write(volume, 1);
        cluster.daemon(Home.OPERATOR).kill();
        disasters.beginDeletingDefinitions();
        assertThat(plugin.run("release")).contains("Released");
        disasters.awaitNoDefinitions();
        assertThat(plugin.fail(Plugin.NO_ACCESS, "recover", "--dry-run")).contains("CRDs are missing");
        cluster.up();
        Volume.create(api(), volume.name(), "{size: 1Mi, replicas: 1}");
        String usurper = idOf(volume);
        cluster.kubectl("apply", "--filename", Build.root().resolve("examples/recover/volume.yaml"));
        awaitObstacle(new Volume(api(), "demo"), "Ready", "StoresNotFound");

        assertThat(plugin.fail(Plugin.FAILED, "recover")).contains("belongs to another volume", id + " --name NAME");
        assertThat(plugin.fail(Plugin.USAGE, "recover", "--name", "old")).contains("Name the volume");
        plugin.run("recover", id, "--name", "old");

        assertThat(idOf(volume)).isEqualTo(usurper);
        var renamed = new Volume(api(), "old");
        assertHolds(renamed, 1);
        List<Path> stores = disasters.storesOf(renamed);
        renamed.delete();
        assertThat(stores).allSatisfy(store -> assertThat(store).doesNotExist());
    }

    @Test
    @Tag("long")
    void withTheDefinitionsDeletedAPodKeepsItsDiskAndADeletedVolumeItsSnapshot() {
        Volume claimed = claimedVolume();
        write(claimed, 1);
        String uri = claimed.uri();
        Volume deleted = localVolume();
        write(deleted, 2);
        deleted.snapshot("kept");
        deleted.change("{attachTo: null}");
        api().delete(Kind.VOLUME, deleted.name());
        awaitObstacle(deleted, "Accepted", "HasSnapshots");
        disasters.beginDeletingDefinitions();
        disasters.awaitNoDefinitions();

        assertThat(plugin.fail(Plugin.NOT_FOUND, "recover", "misspelt")).contains("No node holds");
        Resource found =
                plugin.attempt("recover", "--dry-run", "-o", "json").expect(0).json();
        assertThat(found.items("/volumes"))
                .extracting(each -> each.text("/state") + " " + each.text("/writes/0/kind") + each.texts("/snapshots"))
                .containsExactly("Found Volume[]", "Found Volume[kept]");
        assertThat(api().list(Kind.VOLUME)).isEmpty();
        plugin.run("recover");
        long epoch = claimed.awaitHealthy().number("/status/epoch");
        assertThat(plugin.attempt("recover", "pvc/" + CLAIM).expect(0).error()).doesNotContain("Created");

        assertThat(claimed.epoch()).isEqualTo(epoch);
        assertThat(claimed.uri()).isEqualTo(uri);
        assertHolds(claimed, 1);
        kubernetes.detach(claimed.name() + "-node-1");
        assertHolds(restore("kept", "64Mi"), 2);
        api().delete(Kind.SNAPSHOT, "kept");
        api().awaitGone(Kind.VOLUME, deleted.name());
    }

    @Test
    @Tag("long")
    void aVolumeFromAfterABackupComesBackWithItsClaimAndADeletedOneDoesNot(@TempDir Path directory) {
        EtcdBackup backup = EtcdBackup.take(cluster, directory.resolve("backup"));
        Volume deleted = localVolume();
        String id = idOf(deleted);
        Replica away = deleted.followers().getFirst();
        Path stale = storeOf(away);
        agentOf(away).kill();
        api().delete(Kind.STORAGE_NODE, away.node());
        deleted.delete();
        cluster.up();
        Volume later = claimedVolume();
        write(later, 1);

        backup.restore();
        String refusal = plugin.fail(Plugin.FAILED, "recover", "--claims");

        assertThat(refusal).contains(deleted.name() + ": Only 1 of its 3", id + " --partial");
        assertThat(api().find(Kind.VOLUME, deleted.name())).isEmpty();
        assertThat(kubernetes.claim(CLAIM).getSpec().getVolumeName()).isEqualTo(later.name());
        kubernetes.awaitAttached(kubernetes.attach(later.name(), "node-2"));
        assertHolds(later, 1);

        assertThat(plugin.fail(Plugin.FAILED, "recover", id, "--partial", "--name", "leftover"))
                .contains("salvage the volume at epoch 0");
        api().await(Kind.REPLICA, away.name(), "made", _ -> true);
        cluster.kubectl("delete", "kvol", "leftover");
        assertThat(stale).isNotEmptyDirectory();
        cluster.kubectl("delete", "krep", "--selector", "keelson.io/volume=leftover");
        assertThat(stale).doesNotExist();
    }

    /// Attached to `node-1`.
    private Volume claimedVolume() {
        kubernetes.storageClass(CLAIM, CLASS);
        var volume = new Volume(api(), kubernetes.claim(CLAIM, MODES));
        kubernetes.bind(CLAIM, volume.name());
        kubernetes.awaitAttached(kubernetes.attach(volume.name(), "node-1"));
        volume.awaitHealthy();
        return volume;
    }

    private static Volume restore(String snapshot, String size) {
        return create("{size: %s, replicas: 1, attachTo: node-4, source: {snapshot: %s}}".formatted(size, snapshot));
    }

    private static String idOf(Volume volume) {
        return volume.awaitHealthy().text("/status/authority/volumeId");
    }
}
