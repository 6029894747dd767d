package io.keelson.agent.csi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.grpc.Status;
import io.keelson.agent.csi.wire.CapacityRange;
import io.keelson.agent.csi.wire.NodeExpandVolumeRequest;
import io.keelson.agent.device.Programs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// What a node does when a volume grows, or is about to have a snapshot taken.
class ExpansionTest extends NodeFixture {
    private static final long GROWN = 500 * MIB;

    private long expand(long requiredBytes) {
        return node.nodeExpandVolume(NodeExpandVolumeRequest.newBuilder()
                        .setVolumeId(HANDLE)
                        .setCapacityRange(CapacityRange.newBuilder().setRequiredBytes(requiredBytes))
                        .build())
                .getCapacityBytes();
    }

    private long totalBytes() {
        return usage().getFirst().getTotal();
    }

    @Test
    void xfsGrowsWhileItIsWrittenAndOutlivesTheAgent() throws IOException {
        use(mounted("xfs"));
        var writing = writeInBackground("before", noise(32 * MIB));
        assertRefused(Status.UNAVAILABLE, "not learnt", () -> expand(GROWN));
        volume.sizeBytes = GROWN;

        assertThat(expand(GROWN)).isEqualTo(GROWN);
        assertThat(expand(GROWN)).isEqualTo(GROWN);
        writing.join();
        restartAgent();
        writeDurably("after", noise(MIB));

        assertThat(totalBytes()).isGreaterThan(400L * MIB);
        assertThat(target.resolve("before")).hasBinaryContent(noise(32 * MIB));
    }

    @Test
    void ext4GrowsAtOnceOrSaysWhyItWaitsForTheNextMount() throws IOException {
        use(EXT4);
        writeDurably("file", noise(MIB));
        volume.sizeBytes = GROWN;
        if (!Ext4Growth.kernelAllows()) {
            assertRefused(Status.FAILED_PRECONDITION, "Stop the pod", () -> expand(GROWN));
            release();
            use(EXT4);
        }

        assertThat(expand(GROWN)).isEqualTo(GROWN);
        assertThat(totalBytes()).isGreaterThan(400L * MIB);
        assertThat(target.resolve("file")).hasBinaryContent(noise(MIB));
    }

    @Test
    void aRawDeviceEndsWhereItsVolumeDoes() throws IOException {
        use(RAW);
        assertThat(totalBytes()).isEqualTo(320L * MIB);
        try (var device = FileChannel.open(target, StandardOpenOption.WRITE)) {
            volume.sizeBytes = GROWN;
            assertThat(expand(GROWN)).isEqualTo(GROWN);
            device.write(ByteBuffer.wrap(noise(4096)), GROWN - 4096);
            device.force(true);
        }

        assertThat(served.read(GROWN - 4096, 4096)).isEqualTo(noise(4096));
    }

    /// Changing a loop device's limit would wait for them, and before Linux 5.19 fail if the device is mounted.
    @Test
    void aLoopDeviceGrowsWhileItsRequestsWait() throws Exception {
        use(RAW);
        volume.hold();
        var write = new FutureTask<>(
                () -> Programs.run("dd", "if=/dev/urandom", "of=" + target, "bs=4096", "count=1", "oflag=direct"));
        Thread.ofPlatform().start(write);
        await().until(() -> volume.heldRequests() > 0);
        volume.sizeBytes = GROWN;

        assertThat(expand(GROWN)).isEqualTo(GROWN);

        running.run(volume::resume);
        write.get();
    }

    @Test
    void aLargerVolumeGrowsTheFilesystemWithNoKubelet() throws IOException {
        use(mounted("xfs"));
        volume.sizeBytes = GROWN;

        await().until(() -> totalBytes() > 400L * MIB);
    }

    /// As after a restore into a larger volume.
    @ParameterizedTest
    @ValueSource(strings = {"ext4", "xfs"})
    void aFilesystemFillsItsVolumeWhenItIsStaged(String type) throws IOException {
        use(mounted(type));
        release();
        volume.sizeBytes = GROWN;

        use(mounted(type));

        assertThat(totalBytes()).isGreaterThan(400L * MIB);
    }

    /// The copy has its source's UUID and an open log, as a snapshot does.
    @ParameterizedTest
    @ValueSource(strings = {"ext4", "xfs"})
    void aCopyMadeAfterAFlushHasWhatWasNeverSyncedAndMountsBesideItsSource(String type) throws Exception {
        use(mounted(type));
        Files.write(target.resolve("unsynced"), noise(MIB));

        flush().join();

        Path copy = directory.resolve("copy");
        Path beside = Files.createDirectory(directory.resolve("beside"));
        Programs.run("cp", "--sparse=always", kubelet.resolve("volume").toString(), copy.toString());
        String options = FilesystemType.named(type).options(List.of(), false);
        Programs.run("mount", "-t", type, "-o", "loop," + options, copy.toString(), beside.toString());
        try {
            assertThat(beside.resolve("unsynced")).hasBinaryContent(noise(MIB));
        } finally {
            Programs.run("umount", beside.toString());
        }
    }
}
