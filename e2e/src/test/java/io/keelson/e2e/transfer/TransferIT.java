package io.keelson.e2e.transfer;

import static io.keelson.e2e.support.Plugin.FAILED;
import static io.keelson.e2e.support.Plugin.NOT_FOUND;
import static io.keelson.e2e.support.Plugin.REFUSED;
import static io.keelson.e2e.support.Plugin.USAGE;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Folders;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class TransferIT extends TransferTestBase {
    @Test
    void anExt4ImageSurvivesImportEvacuationVerifyAndEveryWayOut() throws IOException {
        Path image = ext4();
        Volume volume = imported(image);
        Replica first = volume.primary();
        Path store = storeOf(first);

        plugin.run("evacuate", first.node());
        plugin.run("evacuate", first.node(), "--undo");
        volume.awaitHealthyWithout(first);
        awaitReplica(first, "Retired");
        plugin.run("verify", volume.name());

        Path out = directory.resolve("out.img");
        var retired = plugin.inBackground("export", "krep/" + first.name(), directory.resolve("retired.img"));
        Resource answer = plugin.attempt("export", volume.name(), out, "-o", "json")
                .expect(0)
                .json();
        assertSameBytes(out, image);
        assertThat(answer.number("/dataBytes")).isBetween(20L * MEBIBYTE, 25L * MEBIBYTE);
        assertThat(Folders.usedBytes(out)).isLessThan(26L * MEBIBYTE);
        assertThat(retired.join().expect(0).error()).contains("no uncommitted tail");
        assertSameBytes(directory.resolve("retired.img"), image);
        awaitNoTraceOfTransfers(volume);

        Command fingerprint = Command.of(
                "sh",
                "-c",
                "find \"$0\" -printf '%p %s %C@\\n' -type f -exec cksum {} + | sort",
                directory.resolve("copy"));
        Command.of("cp", "-a", store, directory.resolve("copy")).run();
        String before = fingerprint.run();
        offline(directory.resolve("copy"), directory.resolve("offline.img")).run();
        assertSameBytes(directory.resolve("offline.img"), image);
        assertThat(fingerprint.run()).isEqualTo(before);

        Command.Result locked =
                offline(storeOf(volume.primary()), directory.resolve("no.img")).attempt();
        assertThat(locked.status()).isEqualTo(1);
        assertThat(locked.output()).contains("An agent is using");
        assertThat(directory.resolve("no.img")).doesNotExist();
    }

    @Test
    @Tag("long")
    void pipesGoOnThroughFailoversAndAnExportShowsOneMoment() throws IOException, InterruptedException {
        byte[] data = random(SIZE - 100);
        var volume = new Volume(api(), newName());

        Process importing = start("import", "-", volume.name());
        try (var pipe = importing.getOutputStream()) {
            pipe.write(data, 0, 40 * MEBIBYTE);
            Replica leader = volume.primary();
            agentOf(leader).kill();
            pipe.write(data, 40 * MEBIBYTE, data.length - 40 * MEBIBYTE);
            cluster.start(leader.node());
        }
        assertThat(awaitExit(importing, 0)).contains("has 100 more, which are zeros");
        volume.awaitHealthy();

        Process exporting = start("export", volume.name(), "-");
        var exported = new ByteArrayOutputStream();
        exported.write(exporting.getInputStream().readNBytes(MEBIBYTE));
        Replica reading = volume.primary();
        volume.attachTo(volume.spareNode());
        writeTo(volume).stop();
        agentOf(reading).kill();
        exporting.getInputStream().transferTo(exported);
        awaitExit(exporting, 0);

        assertThat(Arrays.mismatch(exported.toByteArray(), Arrays.copyOf(data, SIZE)))
                .isEqualTo(-1);
        cluster.startAndAwaitReady(reading.node());
        awaitNoTraceOfTransfers(volume);
    }

    @Test
    @Tag("long")
    void aKilledImportIsNeverServedAndIsDoneAnewWhenAskedAgain() throws IOException, InterruptedException {
        var volume = new Volume(api(), newName());
        Process importing = start("import", "-", volume.name());
        importing.getOutputStream().write(random(8 * MEBIBYTE));
        Path image = file("other.img", random(MEBIBYTE));
        volume.change("{attachTo: node-1}");

        assertThat(plugin.fail(REFUSED, "import", image, volume.name())).contains("Another import");

        importing.toHandle().destroyForcibly();
        api().change(Kind.TRANSFER, volume.get().text("/spec/source/transfer"), "{timeoutSeconds: 1}");
        awaitObstacle(volume, "Ready", "ImportInterrupted");
        assertThat(volume.get().has("/status/attachment")).isFalse();

        plugin.run("import", image, volume.name());
        volume.attachTo("node-1");
        Command.of("nbdcopy", volume.uri(), directory.resolve("served.img")).run();
        assertSameBytes(directory.resolve("served.img"), image);
    }

    @Test
    @Tag("long")
    void refusalsChangeNothing() throws IOException {
        Path image = ext4();
        Path qcow = directory.resolve("it's.qcow2");
        Command.of("qemu-img", "create", "-q", "-f", "qcow2", qcow, "1M").run();
        Path precious = Folders.write(directory.resolve("precious"), "precious");
        Volume volume = create("{size: 1Mi}");
        volume.awaitHealthy();

        var existingVolume = plugin.inBackground("import", image, volume.name());
        var existingFile = plugin.inBackground("export", volume.name(), precious);
        assertThat(plugin.fail(REFUSED, "import", qcow, "new"))
                .contains("qemu-img convert -f qcow2 -O raw", "it'\\''s.qcow2");
        assertThat(plugin.fail(REFUSED, "import", "-", "new")).contains("empty");
        assertThat(plugin.fail(REFUSED, "import", image, "new", "--size", "1m")).contains("--size");
        assertThat(plugin.fail(USAGE, "import", image, "New_")).contains("lower-case");
        assertThat(plugin.fail(NOT_FOUND, "import", "new", "disk.img")).contains("import FILE VOLUME");
        assertThat(plugin.shell("head -c 3M \"$1\" | kubectl keelson import - new", image)
                        .expect(FAILED)
                        .error())
                .contains("cut short");
        assertThat(existingVolume.join().expect(REFUSED).error()).contains("never overwrites");
        assertThat(existingFile.join().expect(REFUSED).error()).contains("--overwrite");

        assertThat(Files.readString(precious)).isEqualTo("precious");
        assertThat(volume.get().has("/spec/source")).isFalse();
        Await.until(
                "only the one volume to be left", () -> api().list(Kind.VOLUME).size() == 1);
        assertThat(api().list(Kind.TRANSFER)).isEmpty();
    }
}
