package io.keelson.agent.csi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.grpc.Status;
import io.keelson.agent.device.DeviceFault;
import io.keelson.agent.device.DeviceFault.Kind;
import io.keelson.agent.linux.MountCalls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// A mount that has stopped working is reported with its pods, and their successors get one that works.
class DeviceFaultTest extends NodeFixture {
    @Test
    void onlyThePodsThatHaveTheDeadDeviceAreReported() throws IOException {
        use(EXT4);
        assertThat(statistics().getVolumeCondition().getAbnormal()).isFalse();
        Path first = target;

        killSupervisor();
        awaitFault(Kind.DEVICE_DEAD, "pod 1");
        target = targetOf("pod 2");
        assertRefused(Status.INTERNAL, "FUSE pod", () -> publish(EXT4, false));
        startSupervisor();
        publish(EXT4, false);
        writeDurably("file", noise(1));

        await().during(Duration.ofMillis(300)).until(() -> isReported(Kind.DEVICE_DEAD, "pod 1"));
        target = first;
        unpublish();
        await().until(() -> faults.isEmpty());
    }

    @Test
    void aKubeletThatAsksAgainDoesNotHideADeadDevice() throws IOException {
        use(EXT4);
        killSupervisor();
        startSupervisor();

        stage(EXT4);
        assertRefused(Status.FAILED_PRECONDITION, "Delete the pod", () -> publish(EXT4, false));

        awaitFault(Kind.DEVICE_DEAD, "pod 1");
    }

    @Test
    void aDeadRawDeviceIsReported() throws IOException {
        Path devices = kubelet.resolve("plugins/kubernetes.io/csi/volumeDevices");
        describeIn(Files.createDirectories(devices.resolve("pv/data")), HANDLE);
        target = Files.createDirectories(devices.resolve("publish/pv")).resolve("pod 1");
        use(RAW);

        killSupervisor();

        awaitFault(Kind.DEVICE_DEAD, "pod 1");
    }

    @Test
    void neitherAMountThatWaitsNorAReadOnlyOneIsAFault() throws IOException {
        use(EXT4);
        volume.hold();
        var _ = writeInBackground("file", noise(MIB));
        await().until(() -> volume.heldRequests() > 0);
        target = targetOf("pod 2");
        publish(EXT4, true);

        await().during(Duration.ofMillis(500)).until(() -> faults.isEmpty());
        assertThat(statistics().getVolumeCondition().getAbnormal()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"ext4", "xfs"})
    void aFilesystemThatGaveUpIsMountedAnewOnceItsPodsAreGone(String type) throws IOException {
        use(mounted(type));
        writeDurably("kept", noise(100));
        Path first = target;
        failTheJournal();
        awaitFault(Kind.FILESYSTEM_FAILED, "pod 1");

        Path second = targetOf("pod 2");
        target = second;
        assertRefused(Status.UNAVAILABLE, "pods that still have it", () -> publish(mounted(type), false));
        target = first;
        unpublish();
        target = second;
        publish(mounted(type), false);

        writeDurably("new", noise(100));
        assertThat(target.resolve("kept")).hasBinaryContent(noise(100));
        await().until(() -> faults.isEmpty());
    }

    private void failTheJournal() {
        volume.writesLeft = 0;
        await().untilAsserted(() -> {
            assertThatThrownBy(() -> {
                        Files.createTempDirectory(target, "lost");
                        MountCalls.sync(target);
                    })
                    .isInstanceOf(IOException.class);
            assertThat(statistics().getVolumeCondition().getAbnormal()).isTrue();
        });
        volume.writesLeft = Long.MAX_VALUE;
    }

    private void awaitFault(Kind kind, String pod) {
        await().until(() -> isReported(kind, pod));
        assertThat(statistics().getVolumeCondition().getAbnormal()).isTrue();
        assertThat(usage()).isNotEmpty();
    }

    private boolean isReported(Kind kind, String pod) {
        return faults.equals(Map.of("first", new DeviceFault(kind, List.of(pod))));
    }
}
