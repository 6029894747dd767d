package io.keelson.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.devtools.bench.RecoveryCost;
import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Folders;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import io.keelson.e2e.support.CountedWriter;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// Snapshots, restores, clones and expansion, through Keelson's own resources.
class SnapshotsIT extends ClusterTest {
    private static final ByteBuffer NOTE = StandardCharsets.UTF_8.encode("a note");

    private static String ask(String volume) {
        String name = newName();
        api().create(Kind.SNAPSHOT, name, "{volume: %s}".formatted(volume));
        return name;
    }

    private static Resource awaitReady(String snapshot) {
        return api().await(Kind.SNAPSHOT, snapshot, "ready", found -> found.is("Ready"));
    }

    private static String take(Volume volume) {
        return awaitReady(ask(volume.name())).name();
    }

    private static String awaitRefusal(String snapshot, String reason) {
        return api().await(
                        Kind.SNAPSHOT,
                        snapshot,
                        reason,
                        found -> found.text("/status/conditions/0/reason").equals(reason))
                .text("/status/conditions/0/message");
    }

    private static void delete(String snapshot) {
        api().delete(Kind.SNAPSHOT, snapshot);
        api().awaitGone(Kind.SNAPSHOT, snapshot);
    }

    private static Volume from(String kind, String source, long size) {
        return create("{size: %d, attachTo: node-4, source: {%s: %s}}".formatted(size, kind, source));
    }

    @Test
    void aSnapshotTakenUnderLoadRestoresExactlyAfterEveryReplicaWasReplaced() {
        Volume volume = remoteVolume();
        try (var writer = new CountedWriter(volume.uri(), SIZE)) {
            writer.awaitProgress();
            String earlier = take(volume);
            writer.awaitProgress();
            int before = writer.acknowledged();
            String snapshot = take(volume);
            int after = writer.acknowledged() + 1;
            writer.awaitProgress();
            delete(earlier);

            List<Replica> first = volume.voters();
            for (Replica old : first) {
                Replica fresh = volume.replace(old, newName());
                volume.awaitHealthyWithout(old);
                assertThat(volume.awaitCompleted(fresh, "Rebuild").text("/spec/baseKind"))
                        .isEqualTo("Snapshot");
                api().delete(Kind.REPLICA, old.name());
                api().awaitGone(Kind.REPLICA, old.name());
            }
            assertThat(volume.voters()).doesNotContainAnyElementsOf(first);

            Volume restored = from("snapshot", snapshot, 2L * SIZE);
            assertThat(writer.writesIn(restored.uri())).isBetween(before, after);
            assertThat(CountedWriter.read(restored.uri(), SIZE, SIZE)).isEqualTo(ByteBuffer.allocate(SIZE));
            before = writer.acknowledged();
            Volume clone = from("volume", volume.name(), SIZE);
            assertThat(writer.writesIn(clone.uri())).isGreaterThanOrEqualTo(before);

            api().await(Kind.SNAPSHOT, snapshot, "worth deleting", found -> found.number("/status/freesBytes") > 0);
            assertThat(cluster.kubectl("get", "ksnap", "-l", "keelson.io/volume=" + volume.name()))
                    .containsPattern("TAKEN +SIZE +FREES")
                    .containsPattern(snapshot + " .* True +\\d{4}-\\S+Z +64Mi +[\\d.]+[KM]i");
            delete(snapshot);
            volume.await("rid of its snapshots", found -> !found.has("/status/authority/lineage/snapshots"));
            assertThat(restored.awaitHealthy().number("/status/filledAt/lsn")).isPositive();
            promote(restored, restored.followers().getFirst());
            assertThat(writer.writesIn(restored.uri())).isLessThanOrEqualTo(after);
        }
    }

    @Test
    void aDeletedVolumeStaysForItsSnapshotWhichStaysForItsRestore() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        writer.stop();
        String snapshot = take(volume);
        List<Path> stores = volume.voters().stream().map(ClusterTest::storeOf).toList();
        volume.change("{attachTo: null}");
        api().delete(Kind.VOLUME, volume.name());

        assertThat(awaitObstacle(volume, "Accepted", "HasSnapshots")).contains(snapshot);
        api().await(
                        Kind.SNAPSHOT,
                        snapshot,
                        "all that is left",
                        found -> found.number("/status/freesBytes") > SIZE / 2);
        String late = ask(volume.name());
        assertThat(awaitRefusal(late, "SourceMissing")).contains("is deleted");
        delete(late);

        // It has nowhere to go yet, which holds the restore at its start.
        Volume restored =
                create("{size: %d, attachTo: node-1, source: {snapshot: %s}, placement: {nodeSelector: {fill: now}}}"
                        .formatted(SIZE, snapshot));
        volume.await("read", found -> found.has("/status/authority/lineage/grants"));
        api().delete(Kind.SNAPSHOT, snapshot);
        assertThat(awaitRefusal(snapshot, "StillRead")).contains(restored.name());
        assertThat(restored.get().text("/status/filled")).isEqualTo("0%");
        assertThat(restored.get().has("/status/attachment")).isFalse();
        restored.change("{placement: null}");

        api().awaitGone(Kind.SNAPSHOT, snapshot);
        api().awaitGone(Kind.VOLUME, volume.name());
        assertThat(stores).allSatisfy(store -> assertThat(store).doesNotExist());
        restored.awaitHealthy();
        assertEachReplicaServes(restored, writer);
    }

    @Test
    void aBadSourceIsRefusedWithTheReason() {
        Volume volume = localVolume();
        String snapshot = take(volume);
        String orphan = ask("nowhere");

        assertThat(awaitRefusal(orphan, "SourceMissing")).contains("Volume nowhere does not exist");
        assertThat(awaitObstacle(from("snapshot", "never", SIZE), "Ready", "SourceMissing"))
                .contains("snapshot never");
        assertThat(awaitObstacle(from("volume", "never", SIZE), "Ready", "SourceMissing"))
                .contains("volume never");
        Volume small = from("snapshot", snapshot, SIZE / 2);
        assertThat(awaitObstacle(small, "Ready", "SmallerThanSource")).contains("32Mi", "64Mi");
        assertThat(api().listOfVolume(Kind.REPLICA, small.name())).isEmpty();
        assertThatThrownBy(() -> create("{size: 1Gi, source: {snapshot: a, volume: b}}"))
                .hasMessageContaining("either");
        assertThatThrownBy(() -> create("{size: 1Gi, source: {volume: ../b}}"))
                .hasMessageContaining("name of a Volume");
        assertThatThrownBy(() -> volume.change("{source: {volume: b}}")).hasMessageContaining("cannot change");
        assertThatThrownBy(() -> api().change(Kind.SNAPSHOT, snapshot, "{volume: b}"))
                .hasMessageContaining("cannot change");
        List.of(snapshot, orphan).forEach(SnapshotsIT::delete);
    }

    @Test
    @Tag("long")
    void deletingTheDefinitionOfSnapshotsDropsNone() {
        Volume volume = localVolume();
        CountedWriter.write(volume.uri(), 0, NOTE);
        Resource snapshot = awaitReady(ask(volume.name()));

        cluster.kubectl("delete", "crd", Kind.SNAPSHOT.definitionName(), "--timeout=1m");
        cluster.daemon("operator").kill();
        cluster.start("operator");
        Await.until(
                "the CRD",
                () -> api().find(Kind.DEFINITION, Kind.SNAPSHOT.definitionName())
                        .isPresent());

        assertThat(awaitReady(snapshot.name()).text("/status/takenAt")).isEqualTo(snapshot.text("/status/takenAt"));
        assertThat(volume.get().number("/status/authority/lineage/lastNumber")).isOne();
        delete(snapshot.name());
    }

    @Test
    @Tag("long")
    void aVolumeGrowsWithAReplicaDownAndTakesASmallerRetry() {
        Volume volume = remoteVolume();
        CheckedWriter writer = writeTo(volume);
        Replica absent = volume.followers().getFirst();
        agentOf(absent).kill();
        volume.change("{size: 16Ti}");
        assertThat(awaitObstacle(volume, "Accepted", "TooLittleSpace")).contains("stays at 64Mi");
        assertThatThrownBy(() -> volume.change("{size: 63Mi}")).hasMessageContaining("cannot shrink");
        writer.awaitProgress();

        volume.change("{size: 128Mi}");
        volume.await("grown", found -> found.is("Accepted"));
        writer.awaitProgress();
        long end = 2L * SIZE - NOTE.remaining();
        CountedWriter.write(volume.uri(), end, NOTE);
        cluster.startAndAwait(absent.node());
        volume.awaitHealthy();
        promote(volume, absent);

        writer.stop();
        writer.verify(volume.uri());
        assertThat(CountedWriter.read(volume.uri(), end, NOTE.remaining())).isEqualTo(NOTE);
    }

    /// The rebuild yields to the writer, and so lasts for many seconds.
    @Test
    @Tag("long")
    void aVolumeGrowsWhileAReplicaIsRebuilt() {
        Volume volume = Volume.attachedLocally(api(), newName(), RecoveryCost.VOLUME_BYTES);
        new RecoveryCost(cluster, volume).fill();
        CheckedWriter writer = writeTo(volume);
        Replica old = volume.followers().getFirst();
        Replica learner = volume.replace(old, newName());
        volume.awaitSession(learner, "begun", _ -> true);

        volume.change("{size: 2Gi}");
        volume.await("grown", found -> found.number("/status/authority/granted/sizeBytes") == 2L << 30);
        long end = (2L << 30) - NOTE.remaining();
        Await.until(
                "the export to grow",
                () -> Long.parseLong(
                                Command.of("nbdinfo", "--size", volume.uri()).run())
                        > end);
        CountedWriter.write(volume.uri(), end, NOTE);
        assertThat(volume.sessions(learner))
                .noneMatch(session -> session.phase().equals("Completed"));

        writer.stop();
        volume.awaitHealthyWithout(old);
        promote(volume, learner);
        writer.verify(volume.uri());
        assertThat(CountedWriter.read(volume.uri(), end, NOTE.remaining())).isEqualTo(NOTE);
    }

    @Test
    void theExampleRestoresAndClones() {
        Volume demo = Volume.attachedLocally(api(), "demo", 1L << 30);
        CountedWriter.write(demo.uri(), 0, NOTE);

        cluster.kubectl("apply", "--filename", Build.root().resolve("examples/snapshots/volumes.yaml"));

        for (String copy : List.of("demo-restored", "demo-clone")) {
            assertThat(CountedWriter.read(new Volume(api(), copy).uri(), 0, NOTE.remaining()))
                    .isEqualTo(NOTE);
        }
        delete("demo-monday");
    }

    @Test
    @Tag("long")
    void aSnapshotPastTheLimitWaitsForRoomAndDeletingAllFreesTheirSpace() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        List<String> all =
                IntStream.range(0, 256).mapToObj(_ -> ask(volume.name())).toList();
        all.forEach(SnapshotsIT::awaitReady);
        String extra = ask(volume.name());
        assertThat(awaitRefusal(extra, "TooManySnapshots")).contains("256");

        writer.stop();
        delete(all.get(100));
        awaitReady(extra);
        writer.verify(from("snapshot", extra, SIZE).uri());
        cluster.kubectl("delete", "ksnap", "--all", "--timeout=2m");
        volume.await("rid of its snapshots", found -> !found.has("/status/authority/lineage/snapshots"));
        Path store = storeOf(volume.primary());
        Await.until("the space to be free", () -> Folders.usedBytes(store) < 2L * SIZE);
    }
}
