package io.keelson.agent.csi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.grpc.Status;
import io.keelson.agent.csi.wire.GetPluginInfoRequest;
import io.keelson.agent.csi.wire.IdentityGrpc;
import io.keelson.agent.csi.wire.InfoRequest;
import io.keelson.agent.csi.wire.NodeGetInfoRequest;
import io.keelson.agent.csi.wire.NodeGetInfoResponse;
import io.keelson.agent.csi.wire.NodeUnstageVolumeRequest;
import io.keelson.agent.csi.wire.PluginInfo;
import io.keelson.agent.csi.wire.ProbeRequest;
import io.keelson.agent.csi.wire.RegistrationGrpc;
import io.keelson.agent.csi.wire.VolumeCapability;
import io.keelson.agent.csi.wire.VolumeCapability.AccessMode;
import io.keelson.agent.csi.wire.VolumeUsage;
import io.keelson.agent.device.Device;
import io.keelson.agent.device.Mount;
import io.keelson.agent.device.PluginDirectory;
import io.keelson.agent.device.Programs;
import io.keelson.agent.linux.MountCalls;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StagingTest extends NodeFixture {
    @Test
    void theKubeletFindsTheDriverThroughItsRegistration() {
        PluginInfo info = RegistrationGrpc.newBlockingStub(
                        connect(kubelet.resolve("plugins_registry/csi.keelson.io-reg.sock")))
                .getInfo(InfoRequest.getDefaultInstance());
        var identity = IdentityGrpc.newBlockingStub(connect(Path.of(info.getEndpoint())));

        assertThat(identity.getPluginInfo(GetPluginInfoRequest.getDefaultInstance())
                        .getName())
                .isEqualTo(info.getName())
                .isEqualTo("csi.keelson.io");
        assertThat(identity.probe(ProbeRequest.getDefaultInstance()).getReady().getValue())
                .isTrue();
        NodeGetInfoResponse self = node.nodeGetInfo(NodeGetInfoRequest.getDefaultInstance());
        assertThat(self.getNodeId()).isEqualTo("node-1");
        assertThat(self.getAccessibleTopology().getSegmentsMap())
                .containsEntry("topology.keelson.io/attachable", "true");
    }

    @Test
    void aMounterThatWaitsForItsAgentShowsTheKubeletNoDeadSocket() throws Exception {
        stopMounter();
        stopAgent();
        Path socket = PluginDirectory.registrationSocket(kubelet);
        Files.deleteIfExists(socket);
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(socket))
                .close();

        var started = new FutureTask<>(() -> {
            startMounter();
            return true;
        });
        Thread.ofPlatform().start(started);
        await().until(() -> Files.notExists(socket));

        startAgent();
        attach("first");
        started.get();
        assertThat(socket).exists();
    }

    @ParameterizedTest
    @ValueSource(strings = {"ext4", "xfs"})
    void everyStepCanBeRepeatedAndNothingIsLeft(String type) throws IOException {
        use(mounted(type, "noatime"));
        use(mounted(type, "noatime"));
        Files.write(target.resolve("file"), noise(MIB));
        Path loop = Path.of("/sys/block", device().orElseThrow().kernelName());
        String generation = Files.readString(loop.resolve("diskseq"));
        assertThat(Programs.run("findmnt", "-no", "FSTYPE,OPTIONS", target.toString()))
                .contains(type, "noatime", "discard");
        assertThat(usage().getFirst().getTotal()).isBetween(200L * MIB, 320L * MIB);
        assertThat(usage().getLast().getUsed()).isPositive();

        release();
        release();
        assertThat(target).doesNotExist();
        assertThat(Mount.at(staging)).isEmpty();
        assertThat(driver.list()).isEmpty();
        assertThat(kubelet.resolve("plugins/csi.keelson.io/devices")).isEmptyDirectory();
        assertThat(kubelet.resolve("plugins/csi.keelson.io/formatting")).isEmptyDirectory();
        await().until(() -> !Files.readString(loop.resolve("diskseq")).equals(generation));

        use(mounted(type));
        assertThat(target.resolve("file")).hasBinaryContent(noise(MIB));
    }

    @Test
    void aRawVolumeIsNotFormattedAndKeepsWhatIsWritten() throws IOException {
        use(RAW);
        use(RAW);
        assertThat(volume.usedBytes()).isZero();
        assertThat(usage()).extracting(VolumeUsage::getTotal).containsExactly(320L * MIB);
        Files.write(target, noise(8192), StandardOpenOption.WRITE);

        release();
        assertThat(served.read(0, 8192)).isEqualTo(noise(8192));
        assertThat(target).doesNotExist();
    }

    /// The mount of a device's node outlives the device, and then shows the next one that gets its number.
    @Test
    void aMountThatAnotherVolumesDeadDeviceLeftKeepsNoDeviceInUse() throws IOException {
        use(RAW);
        Path left = targetOf("pod 2", "other/id2");
        MountCalls.bind(device().orElseThrow().path(), Files.createFile(left));
        Files.write(target, noise(8192), StandardOpenOption.WRITE);

        release();

        assertThat(driver.list()).isEmpty();
        assertThat(served.read(0, 8192)).isEqualTo(noise(8192));
    }

    @Test
    void aRawVolumeThatAnotherPodStillHasKeepsItsDevice() throws IOException {
        use(RAW);
        Device device = device().orElseThrow();
        target = targetOf("pod 2");
        use(RAW);

        release();

        assertThat(driver.list()).containsExactly(device);
        assertRefused(Status.FAILED_PRECONDITION, "another path", () -> stage(EXT4));
    }

    @Test
    void aReadOnlyPublicationRefusesWrites() {
        stage(EXT4);
        publish(EXT4, true);
        publish(EXT4, true);

        assertThatThrownBy(() -> writeDurably("file", noise(1))).hasMessageContaining("Read-only");
        assertRefused(Status.ALREADY_EXISTS, "read-only", () -> publish(EXT4, false));
    }

    @Test
    void deletingAFileFreesItsSpace() throws IOException {
        use(EXT4);
        writeDurably("file", noise(16 * MIB));
        long full = volume.usedBytes();

        Files.delete(target.resolve("file"));
        MountCalls.sync(target);

        await().until(() -> volume.usedBytes() < full - 15 * MIB);
    }

    @Test
    void nothingIsPublishedFromAStagingPathThatIsNotTheDevice() throws IOException {
        stage(EXT4);
        MountCalls.unmount(staging);
        Programs.run("mount", "-t", "tmpfs", "other", staging.toString());
        assertRefused(Status.FAILED_PRECONDITION, "no device of Keelson's", () -> publish(EXT4, false));
        assertRefused(Status.FAILED_PRECONDITION, "no device of Keelson's", () -> stage(EXT4));
        assertThat(target).doesNotExist();

        MountCalls.unmount(staging);
        publish(EXT4, false);
        assertThat(Mount.at(target).orElseThrow().shows(device().orElseThrow())).isTrue();
    }

    @Test
    void aVolumeInUseIsNotStagedASecondTime() throws IOException {
        use(EXT4);

        assertRefused(
                Status.FAILED_PRECONDITION,
                "another path",
                () -> stage("demo", kubelet.resolve("second").toString(), EXT4));
        assertRefused(Status.ALREADY_EXISTS, "ext4", () -> stage(mounted("xfs")));
        var _ = node.nodeUnstageVolume(NodeUnstageVolumeRequest.newBuilder()
                .setVolumeId("demo")
                .setStagingTargetPath(kubelet.resolve("second").toString())
                .build());
        writeDurably("file", noise(1));
    }

    @Test
    void badRequestsAreRefusedAndTouchNothing() {
        String path = staging.toString();
        var shared = EXT4.toBuilder()
                .setAccessMode(AccessMode.newBuilder().setMode(AccessMode.Mode.MULTI_NODE_MULTI_WRITER))
                .build();

        assertRefused(Status.INVALID_ARGUMENT, "names no volume", () -> stage("", path, EXT4));
        assertRefused(Status.INVALID_ARGUMENT, "absolute", () -> stage(HANDLE, "", EXT4));
        assertRefused(Status.INVALID_ARGUMENT, "access mode", () -> stage(VolumeCapability.getDefaultInstance()));
        assertRefused(Status.INVALID_ARGUMENT, "ReadWriteOnce", () -> stage(shared));
        assertRefused(Status.INVALID_ARGUMENT, "ext4 or xfs", () -> stage(mounted("ntfs")));
        assertRefused(Status.INVALID_ARGUMENT, "mountOptions", () -> stage(mounted("ext4", "noatime,bind")));
        assertRefused(Status.NOT_FOUND, "not attached", () -> stage("demo/another-id", path, EXT4));
        assertRefused(Status.FAILED_PRECONDITION, "read-only", () -> stage(mounted("ext4", "ro")));
        assertThat(volume.usedBytes()).isZero();
    }

    @Test
    void anOptionThatTheKernelRefusesLeavesNoDevice() throws IOException {
        assertRefused(Status.INTERNAL, "bad option", () -> stage(mounted("ext4", "nonsense")));
        assertThat(driver.list()).isEmpty();
    }
}
