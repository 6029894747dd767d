package io.keelson.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.EtcdBackup;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// A9: etcd is restored from a backup.
class RollbackIT extends ClusterTest {
    @TempDir
    Path directory;

    @Test
    void withEverythingLeftRunningTheClientSeesOnlyAPauseAndNothingIsDeleted() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        Replica old = volume.followers().getFirst();
        Path oldStore = storeOf(old);
        EtcdBackup backup = EtcdBackup.take(cluster, directory.resolve("backup"));
        Replica added = volume.replace(old, volume.name() + "-new");
        volume.awaitHealthyWithout(old);
        promote(volume, added);
        Resource snapshot = volume.snapshot(volume.name());
        Volume later = create("{size: 1Mi, replicas: 1}");
        String laterId = later.awaitHealthy().text("/status/authority/volumeId");
        Replica unlisted = later.primary();
        Path unlistedStore = storeOf(unlisted);
        Resource before = volume.get();

        backup.restore();

        Resource after = awaitBeyond(volume, before);
        writer.awaitProgress();
        assertThat(after.text("/status/attachment/uri")).isEqualTo(before.text("/status/attachment/uri"));
        assertThat(volume.voters()).contains(added).doesNotContain(old);
        awaitReplica(old, "Retired");
        assertThat(api().await(Kind.SNAPSHOT, volume.name(), "back", status -> status.is("Ready"))
                        .text("/status/takenAt"))
                .isEqualTo(snapshot.text("/status/takenAt"));
        api().delete(Kind.SNAPSHOT, volume.name());
        assertEachReplicaServes(volume, writer);
        assertThat(List.of(oldStore, unlistedStore))
                .allSatisfy(store -> assertThat(store).isNotEmptyDirectory());
        Resource held = Await.value(
                "the later volume to be reported",
                () -> heldOn(unlisted.node()).stream().findAny());
        assertThat(held.text("/authority")).contains(laterId, later.name(), "\"sizeBytes\":" + MEBIBYTE);

        deleteUnlisted(later, laterId, unlisted);
        Await.until(
                "no node to hold anything back",
                () -> Home.NODES.stream().allMatch(node -> heldOn(node).isEmpty()));
        assertThat(unlistedStore).doesNotExist();
    }

    @Test
    @Tag("long")
    void afterARestartOfEverythingTheVolumeWaitsForEveryNodeAndTakesANewAttachment() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        writer.stop();
        Replica old = volume.followers().getFirst();
        Path oldStore = storeOf(old);
        Resource first = volume.get();
        EtcdBackup backup = EtcdBackup.take(cluster, directory.resolve("backup"));
        Replica added = volume.replace(old, volume.name() + "-new");
        volume.awaitHealthyWithout(old);
        api().delete(Kind.REPLICA, old.name());
        api().awaitGone(Kind.REPLICA, old.name());
        volume.attachTo(added.node());
        writer.start(volume.uri());
        writer.awaitProgress();
        writer.stop();
        Resource before = volume.get();
        Daemon.killTogether(cluster.daemons(Home.NODES));
        cluster.daemon(Home.OPERATOR).kill();

        backup.restore();
        cluster.start(Home.OPERATOR);
        Home.NODES.stream().filter(node -> !node.equals(old.node())).forEach(cluster::start);

        volume.await(
                "waiting for " + old.node(),
                status -> status.condition("Ready")
                        .orElseThrow()
                        .text("/message")
                        .contains("stores: " + old.node() + "."));
        assertThat(volume.epoch()).isLessThan(before.number("/status/epoch"));
        cluster.start(old.node());
        Resource after = awaitBeyond(volume, before);
        assertThat(after.text("/status/attachment/id"))
                .isNotIn(first.text("/status/attachment/id"), before.text("/status/attachment/id"));
        assertThat(volume.voters()).contains(added).doesNotContain(old);
        assertThat(oldStore).doesNotExist();
        assertEachReplicaServes(volume, writer);
    }

    private static Resource awaitBeyond(Volume volume, Resource before) {
        return volume.await(
                "healthy in a later epoch",
                status -> Volume.isHealthy(status) && status.number("/status/epoch") > before.number("/status/epoch"));
    }

    private static List<Resource> heldOn(String node) {
        return api().get(Kind.STORAGE_NODE, node).items("/status/heldVolumes");
    }

    /// As docs/failure-modes.md tells a person to.
    private void deleteUnlisted(Volume volume, String id, Replica replica) {
        Path manifest = Folders.write(
                directory.resolve("replica.yaml"), """
                apiVersion: keelson.io/v1alpha1
                kind: Replica
                metadata: {name: %1$s, labels: {keelson.io/node: %2$s}, finalizers: [keelson.io/stores]}
                spec: {volume: %3$s, volumeId: "%4$s", node: %2$s}
                """.formatted(replica.name(), replica.node(), volume.name(), id));
        cluster.kubectl("create", "-f", manifest);
        cluster.kubectl("delete", "-f", manifest);
    }
}
