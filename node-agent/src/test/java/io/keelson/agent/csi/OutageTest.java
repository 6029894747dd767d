package io.keelson.agent.csi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.grpc.Status;
import io.keelson.agent.device.AgentDevices;
import io.keelson.agent.device.Device;
import io.keelson.agent.device.Mount;
import io.keelson.agent.device.Programs;
import io.keelson.agent.rpc.AgentClient;
import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Memory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class OutageTest extends NodeFixture {
    @Test
    void aRestartOfTheAgentWithRequestsInFlightIsAPause() throws Exception {
        use(EXT4);
        Device device = device().orElseThrow();
        volume.hold();
        var write = writeInBackground("file", noise(MIB));
        await().until(() -> volume.heldRequests() > 0);

        restartAgent();
        use(EXT4);
        running.run(volume::resume);

        write.get();
        assertThat(device()).contains(device);
        release();
        use(EXT4);
        assertThat(target.resolve("file")).hasBinaryContent(noise(MIB));
    }

    @Test
    void manyWritesAtOnceKeepTheirOwnDataThroughRestarts() throws Exception {
        use(RAW);
        volume.hold();
        var fio = new FutureTask<>(() -> Programs.run(
                "fio",
                "--name=queued",
                "--filename=" + target,
                "--size=64m",
                "--ioengine=libaio",
                "--direct=1",
                "--iodepth=32",
                "--rw=randwrite",
                "--bsrange=4k-2m",
                "--fsync=40",
                "--verify=crc32c",
                "--verify_state_save=0"));
        Thread.ofPlatform().start(fio);

        for (int restart = 0; restart < 3; restart++) {
            await().until(() -> volume.heldRequests() >= 4);
            stopAgent();
            running.run(volume::loseHeld);
            startAgent();
            attach("first");
        }
        running.run(volume::resume);

        assertThat(fio.get()).contains("err= 0");
    }

    @Test
    void requestsFailAfterTheTimeoutAndWorkAgainWhenAnAgentComes() throws IOException {
        timeout = Duration.ofSeconds(1);
        restartAgent();
        use(RAW);
        stopAgent();

        assertThatThrownBy(this::writeRawBlock).hasMessageContaining("Input/output error");

        startAgent();
        attach("first");
        await().ignoreExceptions().until(() -> writeRawBlock().contains("1+0 records out"));
    }

    @Test
    void aSupervisorThatIsKilledWithRequestsInFlightEndsAndLeavesNoLoopDevice() throws Exception {
        use(RAW);
        Path backing = Path.of("/sys/block", device().orElseThrow().kernelName(), "loop/backing_file");
        String ours = Files.readString(backing);
        volume.hold();
        var write = new FutureTask<>(this::writeRawBlock);
        Thread.ofPlatform().start(write);
        await().until(() -> volume.heldRequests() > 0);

        killSupervisor();

        assertThatThrownBy(write::get).hasMessageContaining("Input/output error");
        await().ignoreExceptions()
                .until(() ->
                        Files.notExists(backing) || !Files.readString(backing).equals(ours));
    }

    @Test
    void anAgentThatHoldsItsSocketsButShowsNoLifeCountsAsMissingUnlikeOneWithNoQuorum() throws Exception {
        timeout = Duration.ofSeconds(1);
        restartAgent();
        use(RAW);
        volume.hold();
        var write = new FutureTask<>(this::writeRawBlock);
        Thread.ofPlatform().start(write);
        await().during(Duration.ofMillis(2500)).until(() -> volume.heldRequests() > 0 && !write.isDone());

        var thawed = new CompletableFuture<Void>();
        running.loop.execute(thawed::join);
        try {
            assertThatThrownBy(() -> write.get(1, TimeUnit.MINUTES)).hasMessageContaining("Input/output error");
        } finally {
            thawed.complete(null);
        }
    }

    @Test
    void aMountThatWaitsGoesOnWithTheNextAgent() throws Exception {
        var staged = stageUntilTheMountWaits();

        restartAgent();
        running.run(volume::resume);

        staged.get();
        publish(EXT4, false);
        writeDurably("file", noise(1));
    }

    @Test
    void aMountThatWaitsIsEndedThoughItsMounterIsGone() throws IOException {
        stallLimit = Duration.ofSeconds(2);
        restartAgent();
        var _ = stageUntilTheMountWaits();

        stopMounter();

        await().atMost(Duration.ofMinutes(1)).until(() -> driver.list().isEmpty());
    }

    @Test
    void aDeviceThatAPodHasIsNotFailedForStalling() throws Exception {
        stallLimit = Duration.ofSeconds(2);
        restartAgent();
        use(EXT4);
        volume.hold();
        var write = writeInBackground("file", noise(MIB));

        await().during(Duration.ofSeconds(3)).until(() -> !write.isDone());

        running.run(volume::resume);
        write.get();
    }

    private CompletableFuture<?> stageUntilTheMountWaits() {
        stage(EXT4);
        release();
        volume.holdFromFirstWrite();
        var staged = stageInBackground(EXT4);
        await().atMost(Duration.ofMinutes(1)).until(() -> volume.heldRequests() > 0);
        return staged;
    }

    private String writeRawBlock() throws IOException {
        return Programs.run("dd", "if=/dev/urandom", "of=" + target, "bs=4096", "count=1", "oflag=direct");
    }

    @Test
    void aDeviceOfAnEarlierAttachmentFailsAndItsWritesNeverArrive() throws IOException {
        use(EXT4);
        writeDurably("kept", noise(100));
        Device first = device().orElseThrow();
        stopAgent();
        var write = writeInBackground("fenced", noise(MIB));

        startAgent();
        devices.authoritySeen(detachedIn(6));
        assertThatThrownBy(write::get).hasRootCauseInstanceOf(IOException.class);

        attach("second");
        unpublish();
        publish(EXT4, false);
        assertThat(device().orElseThrow().name()).isNotEqualTo(first.name());
        assertThat(target.resolve("kept")).hasBinaryContent(noise(100));
        assertThat(target.resolve("fenced")).doesNotExist();
    }

    @Test
    void anOutdatedAuthorityFailsNoDevice() throws IOException {
        use(EXT4);
        stopAgent();
        startAgent();

        devices.authoritySeen(detachedIn(4));
        await().during(Duration.ofMillis(300)).until(() -> driver.list().size() == 1);
        attach("first");

        writeDurably("file", noise(1));
    }

    @Test
    void aDetachFreesAProcessThatWaitsForTheVolume() throws IOException {
        use(EXT4);
        volume.hold();
        var write = writeInBackground("file", noise(MIB));
        await().until(() -> volume.heldRequests() > 0);

        detach("first");

        assertThatThrownBy(write::get).hasRootCauseInstanceOf(IOException.class);
        release();
        assertThat(Mount.at(staging)).isEmpty();
    }

    @Test
    void theFirstCallAfterTheAgentsReturnReachesIt() throws IOException {
        var agent = new AgentClient(connect(home.agentSocket()));
        stopAgent();
        assertThatThrownBy(agent::inventory).isInstanceOf(AgentDevices.AbsentException.class);

        startAgent();
        attach("first");

        assertThat(agent.inventory().attachments()).hasSize(1);
    }

    @Test
    void aVolumeThatDoesNotAnswerCanBeUnstaged() throws IOException {
        use(EXT4);
        stallLimit = Duration.ofMillis(300);
        restartAgent();
        Files.write(target.resolve("file"), noise(MIB));
        volume.hold();

        release();

        assertThat(Mount.at(staging)).isEmpty();
        assertThat(driver.list()).isEmpty();
    }

    @Test
    void aMissingSupervisorIsNamedAndANewOneStagesAgain() throws IOException {
        use(EXT4);
        writeDurably("kept", noise(100));
        killSupervisor();
        assertRefused(Status.INTERNAL, "FUSE pod", () -> stage(EXT4));

        startSupervisor();
        unpublish();
        use(EXT4);

        assertThat(target.resolve("kept")).hasBinaryContent(noise(100));
    }

    private static Authority detachedIn(long epoch) {
        return new Authority(
                Authority.FORMAT,
                "cluster",
                "id1",
                "demo",
                epoch,
                new Authority.Spec(320 * MIB, 1, 1, null, null),
                epoch,
                null,
                List.of(),
                List.of(),
                1,
                1,
                null,
                List.of(),
                1,
                Memory.EMPTY,
                Lineage.NONE);
    }
}
