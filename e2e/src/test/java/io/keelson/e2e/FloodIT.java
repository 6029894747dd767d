package io.keelson.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.SmallDisk;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// More is asked of an agent than it has memory for.
class FloodIT extends ClusterTest {
    private static final int LARGEST = 32 * MEBIBYTE;

    private final List<NbdClient> clients = new ArrayList<>();

    @Test
    void clientsThatNeverReadHarmNoOther() throws IOException {
        Volume healthy = create("{size: 64Mi, attachTo: node-1}");
        List<Volume> flooded = createEach(5, "{size: 64Mi, replicas: 1, attachTo: node-1}");
        healthy.awaitHealthy();
        CheckedWriter writer = writeTo(healthy);

        neverRead(flooded.getFirst(), LARGEST);
        try (var client = NbdClient.connect(healthy.uri())) {
            assertThat(client.call(Request.read(0, LARGEST)).remaining()).isEqualTo(LARGEST);
        }
        for (Volume volume : flooded.subList(1, flooded.size())) {
            neverRead(volume, MEBIBYTE);
            try (var client = NbdClient.connect(volume.uri())) {
                assertThat(client.call(Request.read(0, 4096))).isEqualTo(ByteBuffer.allocate(4096));
            }
        }

        for (NbdClient client : clients) {
            client.close();
        }
        writer.awaitProgress();
        writer.stop();
        writer.verify(healthy.uri());
    }

    /// Twelve windows of 48 MiB do not fit the cap that this follower is given.
    @Test
    @Tag("long")
    void aFollowerWhoseDiskHangsUnderManyBusyVolumesStaysWithinItsCap() {
        assumeTrue(SmallDisk.canMount(), "NOT RUN: a disk that hangs needs root and loop devices");
        Daemon follower = cluster.daemon("node-2");
        cluster.wipe(follower.name());
        try (var disk = new SmallDisk(cluster.home().data(follower.name()), "ext4", 2048)) {
            follower.start(cluster.agentCommand(follower.name(), cluster.home().port(follower.name()))
                    .withVariable("_JAVA_OPTIONS", "-XX:MaxDirectMemorySize=384m"));
            List<Volume> volumes = createEach(12, "{size: 4Mi, replicas: 4, attachTo: node-1}");

            disk.freeze();
            volumes.parallelStream().forEach(FloodIT::rewriteManyTimes);
            disk.thaw();

            follower.requireRunning();
            volumes.forEach(Volume::awaitHealthy);
            volumes.forEach(Volume::delete);
            follower.kill();
        }
        Folders.write(cluster.home().data(follower.name()).resolve("new-disk"), "");
        cluster.startAndAwaitReady(follower.name());
    }

    private static List<Volume> createEach(int count, String spec) {
        List<Volume> volumes = Stream.generate(() -> create(spec)).limit(count).toList();
        volumes.forEach(Volume::awaitHealthy);
        return volumes;
    }

    private void neverRead(Volume volume, int length) throws IOException {
        String uri = volume.uri();
        Request read = Request.read(0, length);
        for (int connection = 0; connection < 31; connection++) {
            clients.add(NbdClient.connect(uri));
            for (int request = 0; request < 64; request++) {
                clients.getLast().send(read);
            }
        }
    }

    private static void rewriteManyTimes(Volume volume) {
        Request write = Request.write(0, ByteBuffer.allocate(MEBIBYTE).put(0, (byte) 1));
        Folders.unchecked(() -> {
            try (var client = NbdClient.connect(volume.uri())) {
                client.stream(IntStream.range(0, 48).mapToObj(_ -> write).iterator(), 4, () -> {});
                return client;
            }
        });
    }
}
