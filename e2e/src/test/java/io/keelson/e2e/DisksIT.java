package io.keelson.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.SmallDisk;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Real filesystems that fill up, fail, hang and go missing under running agents.
class DisksIT extends ClusterTest {
    private static final int DISK_MEBIBYTES = 320;
    private static final int LARGE_MEBIBYTES = 300;

    private final Map<String, SmallDisk> disks = new HashMap<>();

    @BeforeAll
    static void needRoot() {
        if (!SmallDisk.canMount()) {
            String reason = "the tests of disks need root and loop devices";
            assertThat(System.getenv("CI")).as(reason).isNull();
            System.err.println("NOT RUN: " + reason + ".");
            abort(reason);
        }
    }

    @AfterEach
    void returnToPlainDirectories() {
        disks.values().forEach(SmallDisk::close);
        disks.keySet().forEach(node -> Folders.write(data(node).resolve("new-disk"), ""));
        disks.keySet().forEach(node -> awaitDisk(node, "plain", disk -> isReady(disk) && !isSmall(disk)));
    }

    @Test
    @Tag("long")
    void withAllDisksAtTheirReserveWritesWaitUntilATrimMakesRoom() throws IOException {
        mountOn(Home.NODES, "ext4");
        Volume volume = Volume.attachedLocally(api(), newName(), (long) LARGE_MEBIBYTES * MEBIBYTE);
        String uri = volume.uri();

        CompletableFuture<?> filling =
                CompletableFuture.runAsync(() -> fill(uri, LARGE_MEBIBYTES), Thread::startVirtualThread);

        awaitWaitingWrites(volume);
        String node = volume.primary().node();
        Resource full = awaitDisk(
                node,
                "full",
                disk -> disk.text("/state").equals("Full") && disk.number("/usedBytes") > 100L * MEBIBYTE);
        api().awaitEvent(node, "DiskFull");
        assertThat(full.number("/provisionedBytes")).isEqualTo((long) LARGE_MEBIBYTES * MEBIBYTE);
        assertThat(disks.get(node).freeBytes()).isGreaterThan(full.number("/capacityBytes") / 10);
        assertThat(filling).isNotDone();

        try (var client = NbdClient.connect(uri)) {
            assertHolds(client, 0, 8);
            client.call(Request.trim(0, 150 * MEBIBYTE));
            filling.join();
            assertHolds(client, 150, LARGE_MEBIBYTES);
        }
        volume.awaitHealthy();
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {"ext4", "xfs"})
    void withNoByteLeftReadsTrimsElectionsRestartsAndDeletionsGoOn(String type) throws IOException {
        mountOn(Home.NODES, type);
        Volume doomed = localVolume();
        Volume volume = remoteVolume();
        fill(volume.uri(), 16);
        disks.values().forEach(SmallDisk::fill);

        try (var client = NbdClient.connect(volume.uri())) {
            awaitWaitingWrites(volume);
            Home.NODES.forEach(
                    node -> awaitDisk(node, "full", disk -> disk.text("/state").equals("Full")));
            for (int index = 16; index < 48; index++) {
                client.send(write(index));
            }
            assertHolds(client, 0, 4);
            Replica first = volume.primary();
            agentOf(first).kill();
            assertHolds(client, 4, 8);
            cluster.start(first.node());
            awaitReplica(first, "InSync");
            client.call(Request.trim(0, MEBIBYTE));
            doomed.delete();
            assertThat(client.call(Request.read(0, MEBIBYTE))).isEqualTo(ByteBuffer.allocate(MEBIBYTE));

            disks.values().forEach(SmallDisk::deleteFiller);
            client.stream(List.<Request>of().iterator(), 1, () -> {});
            assertHolds(client, 1, 48);
        }
        volume.awaitHealthy();
    }

    @Test
    void aPrimaryHandsOverWhenItsDiskFillsAndReturnsAfterItsMountWasMissing() {
        Volume volume = volumeWithPrimaryOnSmallDisk();
        Replica replica = volume.primary();
        String node = replica.node();
        SmallDisk disk = disks.get(node);
        CheckedWriter writer = writeTo(volume);

        disk.fill();
        volume.await(
                "led by another",
                status -> isLedByAnother(status, replica) && status.phase().equals("Degraded"));
        writer.awaitProgress();
        disk.deleteFiller();
        volume.awaitHealthy();

        writer.stop();
        disk.unmount();
        awaitDisk(node, "missing", status -> status.text("/state").equals("Missing"));
        api().awaitEvent(node, "DiskMissing");
        cluster.daemon(node).kill();
        cluster.start(node);
        awaitSocket(volume);
        volume.awaitPhase("Degraded");
        writer.verify(volume.uri());
        assertThat(data(node)).isEmptyDirectory();

        disk.mount();
        assertThat(volume.awaitHealthy().texts("/status/voters")).contains(replica.name());
        promote(volume, replica);
        writer.verify(volume.uri());
    }

    @Tag("long")
    @Test
    void aDiskThatHangsOrGivesUpTakesOutItsReplicaAloneUntilItIsBack() {
        Volume volume = volumeWithPrimaryOnSmallDisk();
        Replica replica = volume.primary();
        String node = replica.node();
        SmallDisk disk = disks.get(node);
        CheckedWriter writer = writeTo(volume);

        disk.freeze();
        awaitDisk(node, "hung", status -> status.text("/state").equals("Hung"));
        writer.awaitProgress();
        assertThat(api().get(Kind.STORAGE_NODE, node).is("Ready")).isTrue();
        disk.thaw();
        volume.awaitHealthy();

        disk.abort();
        awaitDisk(node, "failed", status -> status.text("/state").equals("Failed"));
        writer.awaitProgress();
        disk.unmount();
        Await.until("the agent to let go of the disk", () -> !disk.isInUse());
        disk.mount();
        volume.awaitHealthy();

        writer.stop();
        cluster.daemon(node).kill();

        disk.freeze();
        cluster.start(node);
        awaitSocket(volume);
        volume.await("led by another", status -> isLedByAnother(status, replica) && status.is("Ready"));
        writer.verify(volume.uri());
        disk.thaw();

        assertThat(volume.awaitHealthy().texts("/status/voters")).contains(replica.name());
        promote(volume, replica);
        writer.verify(volume.uri());
    }

    @Tag("long")
    @Test
    void aDiskThatIsWipedUnderItsAgentAndAReinstalledNodeComeBackIntoUse() {
        Volume volume = create("{size: 64Mi, replicas: 4, attachTo: node-1}");
        volume.awaitHealthy();
        CheckedWriter writer = writeTo(volume);
        awaitReplacement(volume, "node-2", () -> mountOn(List.of("node-2"), "ext4"));
        awaitReplacement(
                volume,
                "node-2",
                () -> Command.of("find", data("node-2"), "-mindepth", 1, "-delete")
                        .attempt());

        String key = api().get(Kind.STORAGE_NODE, "node-3").text("/spec/fingerprint");
        awaitReplacement(volume, "node-3", () -> {
            cluster.wipe("node-3");
            cluster.start("node-3");
        });

        assertThat(api().get(Kind.STORAGE_NODE, "node-3").text("/spec/fingerprint"))
                .isNotEqualTo(key);
        assertEachReplicaServes(volume, writer);
    }

    private Volume volumeWithPrimaryOnSmallDisk() {
        mountOn(List.of("node-1"), "ext4");
        Volume volume = create("{size: 64Mi, attachTo: node-1}");
        volume.await(
                "led from node-1",
                status -> Volume.isHealthy(status)
                        && status.text("/status/primary/node").equals("node-1"));
        return volume;
    }

    /// The agents go on running, and find a new disk where their directory was.
    private void mountOn(List<String> nodes, String type) {
        for (String node : nodes) {
            Folders.unchecked(() -> Files.move(data(node), formerData(node)));
            disks.put(node, new SmallDisk(data(node), type, DISK_MEBIBYTES));
        }
        for (String node : nodes) {
            awaitDisk(node, "small", disk -> isReady(disk) && isSmall(disk));
            Folders.delete(formerData(node));
        }
    }

    private static Path data(String node) {
        return cluster.home().data(node);
    }

    private static Path formerData(String node) {
        return data(node).resolveSibling("former-data");
    }

    private static boolean isReady(Resource disk) {
        return List.of("Ready", "Low").contains(disk.text("/state"));
    }

    private static boolean isSmall(Resource disk) {
        return disk.number("/capacityBytes") <= (long) DISK_MEBIBYTES * MEBIBYTE;
    }

    private static boolean isLedByAnother(Resource volume, Replica replica) {
        return !List.of("", replica.name()).contains(volume.text("/status/primary/replica"));
    }

    private static Resource awaitDisk(String node, String state, Predicate<Resource> condition) {
        return api().await(
                        Kind.STORAGE_NODE,
                        node,
                        "with a disk that is " + state,
                        status -> status.items("/status/disks").stream().anyMatch(condition))
                .items("/status/disks")
                .getFirst();
    }

    private static void awaitReplacement(Volume volume, String node, Runnable loss) {
        Replica lost = volume.voters().stream()
                .filter(voter -> voter.node().equals(node))
                .findFirst()
                .orElseThrow();
        loss.run();
        volume.awaitHealthyWithout(lost);
    }

    private static void awaitSocket(Volume volume) {
        Await.until("the socket to listen", () -> {
            try (var _ = NbdClient.connect(volume.uri())) {
                return true;
            } catch (IOException _) {
                return false;
            }
        });
    }

    private static void awaitWaitingWrites(Volume volume) {
        volume.await(
                "out of room",
                status -> status.condition("Placed")
                        .filter(placed -> placed.text("/message").contains("writes wait"))
                        .isPresent());
    }

    private static void fill(String uri, int mebibytes) {
        Folders.unchecked(() -> {
            try (var client = NbdClient.connect(uri)) {
                client.stream(
                        IntStream.range(0, mebibytes).mapToObj(DisksIT::write).iterator(), 8, () -> {});
                return null;
            }
        });
    }

    private static void assertHolds(NbdClient client, int first, int end) throws IOException {
        for (int index = first; index < end; index++) {
            assertThat(client.call(Request.read((long) index * MEBIBYTE, MEBIBYTE))
                            .equals(write(index).data()))
                    .as("mebibyte %d", index)
                    .isTrue();
        }
    }

    private static Request write(int mebibyte) {
        var bytes = new byte[MEBIBYTE];
        new SplittableRandom(mebibyte).nextBytes(bytes);
        return Request.write((long) mebibyte * MEBIBYTE, ByteBuffer.wrap(bytes));
    }
}
