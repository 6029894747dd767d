package io.keelson.agent.csi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.grpc.Status;
import io.keelson.agent.device.Programs;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FormattingTest extends NodeFixture {
    @Test
    void dataThatNoProbeRecognizesIsNeverFormatted() throws IOException {
        served.write(200L * MIB, noise(4096));

        assertRefused(Status.INTERNAL, "found no filesystem. It was not formatted", () -> stage(EXT4));
        assertThat(served.read(200L * MIB, 4096)).isEqualTo(noise(4096));
        assertThat(volume.usedBytes()).isEqualTo(4096);
    }

    @Test
    void aFilesystemOfAnotherTypeOrWithNoSuperblockIsKept() throws IOException {
        stage(EXT4);
        release();
        assertRefused(Status.INTERNAL, "found ext4", () -> stage(mounted("xfs")));

        served.zero(0, MIB);
        long used = volume.usedBytes();
        assertRefused(Status.INTERNAL, "not formatted", () -> stage(EXT4));
        assertThat(volume.usedBytes()).isEqualTo(used);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ext4", "xfs"})
    void formattingThatBreaksOffAtAnyWriteIsDoneAgain(String type) throws Exception {
        devices.remove(devices.open("first", Optional.of(type)));
        long writes = Long.MAX_VALUE - volume.writesLeft;
        served.zero(0, volume.sizeBytes);

        for (long allowed = 0; allowed < writes; allowed++) {
            volume.writesLeft = allowed;
            assertThatThrownBy(() -> devices.open("first", Optional.of(type))).hasMessageContaining("detached");
            assertThat(devices.isBlank("first")).as("after %d writes", allowed).isTrue();
        }
        volume.writesLeft = Long.MAX_VALUE;
        use(mounted(type));
        writeDurably("file", noise(MIB));
        release();

        String file = kubelet.resolve("volume").toString();
        Programs.run(
                type.equals("xfs")
                        ? new String[] {"xfs_repair", "-n", "-f", file}
                        : new String[] {"e2fsck", "-fn", file});
    }

    @Test
    void aRepeatedRequestWaitsForTheFormattingThatIsUnderWay() throws Exception {
        volume.holdFromFirstWrite();
        var first = new FutureTask<>(() -> devices.open("first", Optional.of("ext4")));
        Thread.ofPlatform().start(first);
        await().until(() -> volume.heldRequests() > 0);
        var second = new FutureTask<>(() -> devices.open("first", Optional.of("ext4")));
        Thread repeated = Thread.ofPlatform().start(second);
        await().until(() -> repeated.getState() == Thread.State.BLOCKED || volume.heldRequests() > 1);

        running.run(volume::resume);

        assertThat(second.get()).isEqualTo(first.get());
    }

    @Test
    void rawDataWrittenAfterAnUnfinishedFormatIsKept() throws IOException {
        volume.writesLeft = 2;
        assertRefused(Status.INTERNAL, "detached", () -> stage(EXT4));
        volume.writesLeft = Long.MAX_VALUE;
        use(RAW);
        served.write(MIB, noise(4096));
        release();

        assertRefused(Status.INTERNAL, "not formatted", () -> stage(EXT4));
    }

    @Test
    void aVolumeThatWasTrimmedWholeHasNothingToLose() throws IOException {
        use(EXT4);
        release();
        served.zero(0, volume.sizeBytes);

        use(mounted("xfs"));
    }
}
