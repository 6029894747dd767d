package io.keelson.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.Ports;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Real NBD clients keep real data in a volume.
class ClientsIT extends ClusterTest {
    @TempDir
    Path scratch;

    @Test
    void anExt4ImageGoesInAndComesOutTheSame() throws IOException {
        Path image = scratch.resolve("ext4.img");
        Path files = Folders.create(scratch.resolve("files"));
        for (int file = 0; file < 200; file++) {
            Files.write(files.resolve("file-" + file), randomBytes(1 + file * 997));
        }
        Command.of("mkfs.ext4", "-q", "-d", files, image, SIZE / 1024 + "k").run();

        String local = localVolume().uri();
        Command.of("qemu-img", "convert", "-n", "-f", "raw", "-O", "raw", image, local)
                .run();
        assertThat(Command.of("qemu-img", "compare", "-f", "raw", "-F", "raw", image, local)
                        .run())
                .contains("Images are identical");

        String remote = remoteVolume().uri();
        Path copy = scratch.resolve("copy.img");
        Command.of("nbdcopy", local, remote).run();
        Command.of("nbdcopy", remote, copy).run();
        assertThat(Files.mismatch(image, copy))
                .as("the first byte that differs")
                .isEqualTo(-1);
        Command.of("e2fsck", "-fn", copy).run();
        assertThat(Command.of("nbdinfo", "--map", "--totals", remote).run()).contains("hole", "data");
    }

    @Test
    void fioVerifiesMixedSizesFromOneSectorUp() {
        String report = Command.of(
                        "fio",
                        "--name=verify",
                        "--ioengine=nbd",
                        "--uri=" + remoteVolume().uri())
                .with("--size=" + SIZE, "--rw=randwrite", "--bssplit=512/30:1536/20:4k/25:60k/20:1m/5", "--iodepth=16")
                .with("--verify=crc32c", "--verify_fatal=1", "--verify_state_save=0", "--randseed=1")
                .run();

        assertThat(report).contains("err= 0", "READ:", "WRITE:");
    }

    @Test
    void theLargestRequestWorksAtAnOddOffset() throws IOException {
        byte[] data = randomBytes(32 * MEBIBYTE);

        try (var client = NbdClient.connect(remoteVolume().uri())) {
            client.call(Request.write(12_345, ByteBuffer.wrap(data)));

            assertThat(client.call(Request.read(12_345, data.length)).mismatch(ByteBuffer.wrap(data)))
                    .isEqualTo(-1);
        }
    }

    @Test
    void everyAcknowledgedWriteSurvivesTheDeathOfAllAgents() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        writer.awaitProgress();
        long epoch = volume.epoch();

        Daemon.killTogether(cluster.daemons(Home.NODES));
        writer.awaitBroken();
        Home.NODES.forEach(cluster::start);
        volume.await(
                "healthy in a new epoch", status -> Volume.isHealthy(status) && status.number("/status/epoch") > epoch);

        writer.verify(volume.uri());
        writer.start(volume.uri());
        writer.awaitProgress();
        assertEachReplicaServes(volume, writer);
    }

    @Test
    void malformedRequestsAndFramesHarmNoOtherClient() throws IOException {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        long epoch = volume.epoch();
        byte[] noise = randomBytes(64);

        try (var client = NbdClient.connect(volume.uri())) {
            for (Request bad : List.of(
                    Request.read(SIZE - 1, 2),
                    Request.write(SIZE, ByteBuffer.wrap(noise)),
                    Request.trim(-4096, 8192),
                    new Request(99, 0, 0, ByteBuffer.allocate(0)))) {
                client.send(bad);
                assertThat(client.receive().error()).as("the error for %s", bad).isNotZero();
            }
            client.sendBytes(ByteBuffer.wrap(noise));
            assertThatThrownBy(client::receive).isInstanceOf(IOException.class);
        }
        for (Replica replica : volume.voters()) {
            try (var socket = new Socket(
                    InetAddress.ofLiteral(Ports.LOOPBACK), cluster.home().port(replica.node()))) {
                socket.getOutputStream().write(noise);
                assertThat(socket.getInputStream().readAllBytes())
                        .as("at most a TLS alert before the close")
                        .hasSizeLessThan(noise.length);
            }
        }

        writer.awaitProgress();
        writer.stop();
        writer.verify(volume.uri());
        assertThat(volume.epoch()).isEqualTo(epoch);
    }

    private static byte[] randomBytes(int length) {
        var bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }
}
