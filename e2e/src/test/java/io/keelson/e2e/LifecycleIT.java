package io.keelson.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Folders;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// A volume from its creation to its deletion, with nothing going wrong.
class LifecycleIT extends ClusterTest {
    @Test
    void deletionWaitsForTheAttachmentAndThenFreesTheSpace() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        List<Path> stores = volume.voters().stream().map(ClusterTest::storeOf).toList();

        api().delete(Kind.VOLUME, volume.name());
        awaitObstacle(volume, "Accepted", "StillAttached");
        writer.awaitProgress();
        writer.stop();
        writer.verify(volume.uri());
        long usedBefore = usedBytes();
        volume.change("{attachTo: null}");

        api().awaitGone(Kind.VOLUME, volume.name());
        assertThat(api().listOfVolume(Kind.REPLICA, volume.name())).isEmpty();
        assertThat(stores).allSatisfy(store -> assertThat(store).doesNotExist());
        Await.until("the space to be free", () -> usedBytes() < usedBefore - 2L * SIZE);
    }

    @Test
    void deletionWaitsForAPersistentVolumeThatNamesIt() {
        Volume volume = create("{size: 64Mi}");
        String id = volume.awaitHealthy().text("/status/authority/volumeId");
        Path store = storeOf(volume.primary());
        api().create(Kind.PERSISTENT_VOLUME, "holder", """
                {capacity: {storage: 64Mi}, accessModes: [ReadWriteOnce],
                  csi: {driver: csi.keelson.io, volumeHandle: %s}}""".formatted(id));

        api().delete(Kind.VOLUME, volume.name());
        volume.await("held back", status -> status.toString().contains("holder"));
        assertThat(store).exists();
        api().delete(Kind.PERSISTENT_VOLUME, "holder");

        api().awaitGone(Kind.VOLUME, volume.name());
        assertThat(store).doesNotExist();
    }

    @Test
    void aTrimGivesSpaceBack() throws IOException {
        Volume volume = localVolume();
        writeTo(volume).stop();
        List<Path> stores = volume.voters().stream().map(ClusterTest::storeOf).toList();
        assertThat(stores)
                .allSatisfy(store -> assertThat(Folders.usedBytes(store)).isGreaterThan(SIZE / 2));

        try (var client = NbdClient.connect(volume.uri())) {
            client.call(Request.trim(0, SIZE));
        }

        Await.until(
                "the stores to shrink", () -> stores.stream().allMatch(store -> Folders.usedBytes(store) < SIZE / 4));
    }

    @Test
    @Tag("long")
    void anIdleClusterWritesNothingPerVolume() {
        Volume volume = localVolume();
        writeTo(volume).stop();

        // The period spans the idle checkpoint and several heartbeats.
        Await.until("a period with no write", () -> {
            List<String> before = versions(volume);
            return !Await.within(Duration.ofSeconds(8), () -> !versions(volume).equals(before));
        });

        assertThat(volume.get().phase()).isEqualTo("Healthy");
    }

    @Test
    void replicasAreRaisedAndLoweredUnderWrites() {
        Volume volume = create("{size: 64Mi, replicas: 1, attachTo: node-1}");
        volume.awaitHealthy();
        CheckedWriter writer = writeTo(volume);

        volume.change("{replicas: 4}");
        volume.awaitHealthy();
        assertThat(volume.voters()).extracting(Replica::node).containsExactlyInAnyOrderElementsOf(Home.NODES);
        writer.awaitProgress();
        volume.change("{replicas: 2}");
        volume.awaitHealthy();

        Await.until("the surplus to be retired", () -> retiredOf(volume).size() == 2);
        writer.awaitProgress();
        assertEachReplicaServes(volume, writer);
    }

    @Test
    void thePrimaryFollowsTheAttachment() {
        Volume volume = localVolume();
        Replica follower = volume.followers().getFirst();

        volume.attachTo(follower.node());

        Await.until("the handover", () -> volume.primary().equals(follower));
    }

    private static long usedBytes() {
        return Home.NODES.stream()
                .mapToLong(node -> Folders.usedBytes(cluster.home().data(node)))
                .sum();
    }

    private static List<String> versions(Volume volume) {
        return Stream.of(Kind.VOLUME, Kind.REPLICA, Kind.SESSION, Kind.EVENT)
                .flatMap(kind -> api().list(kind).stream())
                .filter(object -> object.json().toString().contains(volume.name()))
                .map(object -> object.text("/metadata/resourceVersion"))
                .toList();
    }
}
