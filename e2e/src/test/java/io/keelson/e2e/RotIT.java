package io.keelson.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.devtools.system.Await;
import io.keelson.e2e.monitoring.Scrape;
import io.keelson.e2e.support.ClusterTest;
import io.keelson.e2e.support.Rot;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// Bytes under a node's data directory change behind its back.
class RotIT extends ClusterTest {
    private static final int BLOCK = 4096;
    private static final int DATA_BYTES = 8 * MEBIBYTE;
    private static final int EIO = 5;

    private final Random random = new Random(1);
    private final byte[] content = new byte[DATA_BYTES];

    @Test
    void aRottenPrimaryServesRightDataAndSaysSo() throws Exception {
        Volume volume = filledVolume();
        Replica primary = volume.followers().getFirst();
        promote(volume, primary);

        damageEveryFile(primary);

        assertServes(volume);
        assertThat(api().awaitEvent(volume.name(), "BlocksRepaired")).contains(primary.name());
        assertThat(volume.verify().text("/result")).isIn("Clean", "Repaired");
        var metrics = Scrape.of(cluster.home().metricsAddress(primary.node()));
        assertThat(metrics.sum("keelson_rot_blocks_repaired_total ")).isPositive();
        assertThat(metrics.sum("keelson_volume_rot_total{", "blocks_repaired", '"' + volume.name() + '"'))
                .isPositive();
        assertThat(volume.verify().text("/result")).isEqualTo("Clean");

        restart(volume, primary);
        assertThat(volume.voters()).as("its other files were repaired too").contains(primary);
    }

    @Test
    @Tag("long")
    void aStoreThatRotsWhileItsAgentIsDownIsReplaced() throws IOException {
        Volume volume = filledVolume();
        Replica primary = volume.primary();
        agentOf(primary).kill();

        damageEveryFile(primary);
        cluster.startAndAwaitReady(primary.node());

        assertServes(volume);
        volume.awaitHealthyWithout(primary);
        assertThat(api().awaitEvent(volume.name(), "StoreDamaged")).contains(primary.name());
        assertThat(volume.verify().text("/result")).isEqualTo("Clean");
    }

    @Test
    @Tag("long")
    void theBackgroundScrubRepairsColdRotOnAFollower() throws IOException {
        Volume volume = filledVolume();
        Replica rotten = volume.followers().getFirst();
        Replica scrubbing = volume.followers().getLast();
        agentOf(rotten).kill();
        damageBlock(rotten, 7);
        cluster.startAndAwaitReady(rotten.node());

        restart(volume, scrubbing, "--scrub-interval", "2s");
        promote(volume, scrubbing);

        assertThat(api().awaitEvent(volume.name(), "BlocksRepaired")).contains(rotten.name(), "at byte " + 7 * BLOCK);
        volume.await(
                "scrubbed",
                status -> status.text("/status/scrub/last/result").equals("Clean")
                        && status.number("/status/scrub/last/checkedBytes") == DATA_BYTES);
        restart(volume, scrubbing);
    }

    @Test
    void aBlockWithNoGoodCopyFailsAloneUntilItIsOverwritten() throws IOException {
        Volume volume = filledVolume();
        for (Replica replica : volume.voters()) {
            damageBlock(replica, 3);
        }
        Replica old = volume.followers().getFirst();
        Replica rebuilt = volume.replace(old, volume.name() + "-new");
        volume.awaitHealthyWithout(old);
        promote(volume, rebuilt);

        try (var client = NbdClient.connect(volume.uri())) {
            client.send(Request.read(3 * BLOCK, BLOCK));
            assertThat(client.receive().error()).isEqualTo(EIO);
            assertThat(client.call(Request.read(0, 3 * BLOCK))).isEqualTo(ByteBuffer.wrap(content, 0, 3 * BLOCK));
            assertThat(api().awaitEvent(volume.name(), "BlocksLost")).contains("at byte " + 3 * BLOCK);
            Resource scrub = volume.verify();
            assertThat(scrub.text("/result") + " " + scrub.number("/lostBlocks"))
                    .isEqualTo("Damaged 1");

            client.call(Request.write(3 * BLOCK, ByteBuffer.wrap(Arrays.copyOfRange(content, 3 * BLOCK, 4 * BLOCK))));
        }
        assertServes(volume);
        assertThat(volume.verify().text("/result")).isEqualTo("Clean");
    }

    /// Returns once every replica has checkpointed the data and given its WAL back.
    private Volume filledVolume() throws IOException {
        Volume volume = remoteVolume();
        random.nextBytes(content);
        try (var client = NbdClient.connect(volume.uri())) {
            client.call(Request.write(0, ByteBuffer.wrap(content)));
        }
        awaitCold(volume);
        return volume;
    }

    private static void awaitCold(Volume volume) {
        for (Replica replica : volume.voters()) {
            Path wal = storeOf(replica).resolve("wal");
            Await.until(replica + " to checkpoint", () -> wal.toFile().list().length == 0);
        }
    }

    private static void restart(Volume volume, Replica replica, String... options) {
        agentOf(replica).kill();
        volume.await("degraded", status -> !Volume.isHealthy(status));
        agentOf(replica)
                .start(cluster.agentCommand(replica.node(), cluster.home().port(replica.node()))
                        .with((Object[]) options));
        volume.awaitHealthy();
    }

    private void assertServes(Volume volume) throws IOException {
        try (var client = NbdClient.connect(volume.uri())) {
            assertThat(client.call(Request.read(0, DATA_BYTES)).mismatch(ByteBuffer.wrap(content)))
                    .isEqualTo(-1);
        }
    }

    private void damageEveryFile(Replica replica) throws IOException {
        try (Stream<Path> files = Files.walk(storeOf(replica))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                for (long offset = 0; offset + Long.BYTES <= Files.size(file); offset += 3 * BLOCK) {
                    damage(file, offset);
                }
            }
        }
    }

    private void damageBlock(Replica replica, int block) throws IOException {
        Rot.spoilBlock(replica, content, block);
    }

    private void damage(Path file, long offset) throws IOException {
        try (var channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            channel.write(ByteBuffer.allocate(Long.BYTES).putLong(0, random.nextLong()), offset);
        }
    }
}
