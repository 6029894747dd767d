package io.keelson.e2e.transfer;

import static io.keelson.e2e.support.Plugin.FAILED;
import static io.keelson.e2e.support.Plugin.NO_ACCESS;
import static io.keelson.e2e.support.Plugin.REFUSED;
import static io.keelson.e2e.support.Plugin.TIMED_OUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.keelson.devtools.cluster.Api;
import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.SmallDisk;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class TransferEdgesIT extends TransferTestBase {
    @Test
    void aClaimIsMadeAsItsClassAndTheImageSay() throws IOException {
        Path image = ext4();
        Path manifest = Folders.write(directory.resolve("class.yaml"), """
                apiVersion: storage.k8s.io/v1
                kind: StorageClass
                metadata: {name: imports}
                provisioner: csi.keelson.io
                parameters: {replicas: "2"}
                allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
                """);
        cluster.kubectl("apply", "-f", manifest);

        Volume volume = imported(image, "--claim", "files", "--storage-class", "imports", "--size", "0.125Gi");
        plugin.run("import", file("random.img", random(MEBIBYTE)), "pvc/device", "--storage-class", "imports");

        Resource bound = api().get(Kind.PERSISTENT_VOLUME, volume.name());
        assertThat(List.of(
                        "claimRef/name",
                        "csi/fsType",
                        "volumeMode",
                        "capacity/storage",
                        "persistentVolumeReclaimPolicy"))
                .map(field -> bound.text("/spec/" + field))
                .containsExactly("files", "ext4", "Filesystem", "128Mi", "Delete");
        assertThat(bound.text("/spec/nodeAffinity/required/nodeSelectorTerms/0/matchExpressions/0/key"))
                .isEqualTo("zone");
        assertThat(bound.text("/spec/csi/volumeHandle"))
                .isEqualTo(volume.name() + "/" + volume.get().text("/status/authority/volumeId"));
        assertThat(volume.get().number("/spec/replicas")).isEqualTo(2);
        assertThat(cluster.kubectl("get", "pvc", "device", "-o=jsonpath={.spec.volumeMode}"))
                .isEqualTo("Block");
        plugin.shell("kubectl keelson export pvc/device - | cmp - \"$1\"", directory.resolve("random.img"))
                .expect(0);
        assertThat(plugin.fail(REFUSED, "import", image, "other", "--claim", "files", "--storage-class", "imports"))
                .contains("nothing was imported");
        assertThat(plugin.fail(
                        REFUSED, "import", image, volume.name(), "--claim", "more", "--storage-class", "imports"))
                .contains("nothing was imported");

        String device = cluster.kubectl("get", "pvc", "device", "-o=jsonpath={.spec.volumeName}");
        cluster.kubectl("delete", "pvc", "files", "device");
        for (String name : List.of(volume.name(), device)) {
            // No controller manager runs here to release it.
            cluster.kubectl(
                    "patch", "pv", name, "--subresource=status", "--patch={\"status\": {\"phase\": \"Released\"}}");
            api().awaitGone(Kind.PERSISTENT_VOLUME, name);
            api().awaitGone(Kind.VOLUME, name);
        }
        cluster.kubectl("delete", "-f", manifest);
    }

    @Test
    void aSparseImageTakesOnlyItsDataBothWaysAndADigestIsChecked() throws IOException {
        Path image = directory.resolve("sparse.img");
        try (var out = new RandomAccessFile(image.toFile(), "rw")) {
            out.setLength(8L << 30);
            for (long offset : List.of(4096L, (3L << 30) + 12345, (7L << 30) - 1)) {
                out.seek(offset);
                out.write(random(10_000));
            }
        }
        Volume volume = imported(image, "--replicas", 1);
        Path out = directory.resolve("out.img");
        Resource answer = plugin.attempt("export", volume.name(), out, "-o", "json")
                .expect(0)
                .json();

        assertThat(answer.number("/dataBytes")).isEqualTo(10 * 4096);
        assertThat(Folders.usedBytes(out)).isLessThan(MEBIBYTE);
        Command.of("qemu-img", "compare", "-f", "raw", "-F", "raw", image, out).run();
        assertThat(out).hasSize(8L << 30);

        Path small = file("small.img", random(5000));
        String digest = Command.of("sha256sum", small).run().substring(0, 64);
        assertThat(plugin.fail(FAILED, "import", small, "new", "--sha256", "0".repeat(64)))
                .contains(digest);
        api().awaitGone(Kind.VOLUME, "new");
        imported(small, "--sha256", digest);
        assertThat(plugin.fail(REFUSED, "import", small, "new", "--replicas", 7, "--size", "16Ti"))
                .contains("--replicas");
        api().awaitGone(Kind.VOLUME, "new");
    }

    @Test
    void anExportThatEndsEarlyPinsNothingAndLooksLikeNoImage() throws IOException, InterruptedException {
        Volume volume = imported(file("in.img", random(SIZE)), "--replicas", 1);

        Process killed = begunExport(volume);
        killed.destroyForcibly();
        api().change(Kind.TRANSFER, transferOf(volume), "{timeoutSeconds: 1}");
        awaitNoTraceOfTransfers(volume);

        Process broken = begunExport(volume);
        broken.getInputStream().close();
        assertThat(awaitExit(broken, FAILED)).contains("incomplete");
        awaitNoTraceOfTransfers(volume);

        Process revoked = begunExport(volume);
        api().delete(Kind.TRANSFER, transferOf(volume));
        awaitNoTraceOfTransfers(volume);
        assertThat(revoked.getInputStream().transferTo(OutputStream.nullOutputStream()))
                .isLessThan(SIZE / 2);
        assertThat(awaitExit(revoked, FAILED)).contains("was deleted");

        Daemon agent = agentOf(volume.primary());
        agent.kill();
        Path out = Folders.create(directory.resolve("out")).resolve("out.img");
        plugin.fail(TIMED_OUT, "export", volume.name(), out, "--timeout", "1s");
        Process interrupted = start("export", volume.name(), out);
        transferOf(volume);
        interrupted.destroy();
        interrupted.waitFor();
        assertThat(out.getParent()).isEmptyDirectory();
        cluster.startAndAwaitReady(agent.name());
        awaitNoTraceOfTransfers(volume);
    }

    @Test
    void anImportWhoseDataASalvageLostFailsAndAKilledOneIsTakenOverAtOnce() throws IOException, InterruptedException {
        var volume = new Volume(api(), newName());
        Process importing = start("import", "-", volume.name());
        OutputStream pipe = importing.getOutputStream();
        pipe.write(random(4 * MEBIBYTE));
        List<Replica> followers = volume.followers();
        List<Daemon> ahead = List.of(agentOf(volume.primary()), agentOf(followers.getLast()));
        agentOf(followers.getFirst()).kill();
        pipe.write(random(SIZE));
        Daemon.killTogether(ahead);
        cluster.startAndAwaitReady(followers.getFirst().node());
        volume.awaitPhase("Unavailable");
        volume.change("{salvage: {replica: %s, epoch: %d}}"
                .formatted(followers.getFirst().name(), volume.epoch()));
        volume.await("salvaged", status -> status.items("/status/retired").size() == 2);
        ahead.forEach(agent -> cluster.start(agent.name()));
        pipe.close();

        assertThat(awaitExit(importing, FAILED)).contains("does not hold what was sent");
        api().awaitGone(Kind.VOLUME, volume.name());

        Process killed = start("import", "-", volume.name());
        killed.getOutputStream().write(random(4 * MEBIBYTE));
        killed.toHandle().destroyForcibly();
        assertThat(plugin.attempt("import", file("in.img", random(MEBIBYTE)), volume.name())
                        .expect(0)
                        .error())
                .contains("Starting again");
        awaitNoTraceOfTransfers(volume);
    }

    @Test
    void aReplicaThatMissedTheEndOfAnImportIsNoImageAndNorIsAPipeThatCtrlCEnds()
            throws IOException, InterruptedException {
        var volume = new Volume(api(), newName());
        Process importing = start("import", "-", volume.name());
        Replica behind;
        try (var pipe = importing.getOutputStream()) {
            pipe.write(random(40 * MEBIBYTE));
            behind = volume.followers().getFirst();
            agentOf(behind).kill();
            pipe.write(random(4 * MEBIBYTE));
        }
        awaitExit(importing, 0);
        volume.replace(behind, volume.name() + "-new");
        volume.awaitHealthyWithout(behind);
        cluster.startAndAwaitReady(behind.node());
        awaitReplica(behind, "Retired");

        assertThat(plugin.fail(REFUSED, "export", behind.name(), directory.resolve("out.img")))
                .contains("only a part");

        Process interrupted = start("import", "-", "cut");
        interrupted.getOutputStream().write(random(4 * MEBIBYTE));
        interrupted.destroy(); // It also closes the pipe.
        assertThat(interrupted.waitFor()).isNotZero();
        api().awaitGone(Kind.VOLUME, "cut");
    }

    @Test
    void aTailIsReportedAndOptionalAndDamageIsNeverPassedAsData() throws IOException {
        Path image = file("in.img", random(4 * MEBIBYTE));
        Volume volume = imported(image);
        volume.snapshot("monday");
        Replica old = volume.primary();
        Path store = storeOf(old);
        Path withTail = leaveTail(volume, old, image);

        assertThat(offline(store, directory.resolve("a")).run()).contains("tail of 1 record", "left out", "monday");
        assertSameBytes(directory.resolve("a"), image);
        offline(store, directory.resolve("b"), "--include-uncommitted").run();
        assertSameBytes(directory.resolve("b"), withTail);
        offline(store, directory.resolve("c"), "--snapshot", "monday").run();
        assertSameBytes(directory.resolve("c"), image);

        volume.replace(old, volume.name() + "-new");
        volume.awaitHealthyWithout(old);
        cluster.startAndAwaitReady(old.node());
        awaitReplica(old, "Retired");
        assertThat(plugin.attempt("export", old.name(), directory.resolve("d"))
                        .expect(0)
                        .error())
                .contains("tail of 1 record");
        assertSameBytes(directory.resolve("d"), image);
        plugin.run("export", "krep/" + old.name(), directory.resolve("d"), "--include-uncommitted", "--overwrite");
        assertSameBytes(directory.resolve("d"), withTail);
        plugin.run("export", "ksnap/monday", directory.resolve("e"));
        assertSameBytes(directory.resolve("e"), image);
        assertThat(plugin.fail(REFUSED, "export", "krep/" + volume.primary().name(), directory.resolve("f")))
                .contains("not retired");

        try (var data = new RandomAccessFile(store.resolve("data").toFile(), "rw")) {
            data.seek(MEBIBYTE + 1);
            data.write(new byte[100]);
        }
        assertThat(plugin.fail(FAILED, "export", "krep/" + old.name(), directory.resolve("f")))
                .contains("fails its checksum");
        Command.of("cp", "-a", store, directory.resolve("copy")).run();
        assertThat(offline(directory.resolve("copy"), directory.resolve("f"))
                        .attempt()
                        .status())
                .isEqualTo(1);
        assertThat(directory.resolve("f")).doesNotExist();
        Command.Result rescue = offline(directory.resolve("copy"), directory.resolve("f"), "--allow-damage")
                .attempt();
        assertThat(rescue.status()).isEqualTo(3);
        assertThat(rescue.output())
                .containsOnlyOnce("Damaged")
                .contains("4096 bytes at byte " + Files.mismatch(image, directory.resolve("f")));
        api().delete(Kind.SNAPSHOT, "monday");
    }

    @Test
    void devicesAFullDiskAndAReadOnlyMount() throws IOException {
        assumeTrue(SmallDisk.canMount(), "loop devices need root");
        Path image = file("in.img", random(24 * MEBIBYTE));
        Path backing = Files.copy(image, directory.resolve("backing.img"));
        String device = Command.of("losetup", "--find", "--show", backing).run().strip();
        Volume volume;
        try {
            volume = imported(Path.of(device), "--replicas", 1);
            Command.of("dd", "if=/dev/zero", "of=" + backing, "bs=1M", "count=24", "conv=notrunc")
                    .run();
            plugin.fail(REFUSED, "export", volume.name(), device);
            plugin.run("export", volume.name(), device, "--overwrite");
            assertSameBytes(backing, image);
        } finally {
            Command.of("losetup", "--detach", device).run();
        }
        Path mount = directory.resolve("mount");
        try (var _ = new SmallDisk(mount, "ext4", 16)) {
            assertThat(plugin.fail(FAILED, "export", volume.name(), mount.resolve("out.img")))
                    .contains("No space left");
            assertThat(mount.toFile().list()).containsExactly("lost+found");
        }
        Replica only = volume.primary();
        agentOf(only).kill();
        Command.of("unshare", "--mount", "sh", "-c", "mount -o bind,ro \"$0\" \"$0\" && exec \"$@\"", storeOf(only))
                .withAll(offline(storeOf(only), directory.resolve("out.img")).words())
                .run();
        assertSameBytes(directory.resolve("out.img"), image);
        cluster.startAndAwaitReady(only.node());
    }

    @Test
    void theExampleRoleMayExportAndNoMore() throws IOException {
        Path image = file("in.img", random(MEBIBYTE));
        Volume volume = imported(image, "--replicas", 1);
        Path role = Build.root().resolve("examples/exporter.yaml");
        cluster.kubectl("apply", "-f", role);
        plugin.fail(NO_ACCESS, "export", volume.name(), directory.resolve("out.img"), "--as", "reader");
        cluster.kubectl("create", "clusterrolebinding", "exporter", "--clusterrole=keelson-exporter", "--user=reader");

        plugin.run("export", volume.name(), directory.resolve("out.img"), "--as", "reader");

        assertSameBytes(directory.resolve("out.img"), image);
        plugin.fail(NO_ACCESS, "import", image, "new", "--as", "reader");
        cluster.kubectl("delete", "clusterrolebinding/exporter", "clusterrole/keelson-exporter");
    }

    @Test
    void anAgentCanGrantNothing() {
        String grant = "{grant: {volume: demo, direction: Import, key: 'sha256:%s'}}".formatted("0".repeat(64));
        api().create(Kind.TRANSFER, "granted", grant);
        try (Api agent = cluster.apiAs("node-1")) {
            assertThatThrownBy(() -> agent.create(Kind.TRANSFER, "own", grant)).hasMessageContaining("forbidden");
            assertThatThrownBy(() -> agent.change(Kind.TRANSFER, "granted", "{renewals: 1}"))
                    .hasMessageContaining("forbidden");
        }
        assertThatThrownBy(() -> api().change(Kind.TRANSFER, "granted", "{grant: {volume: other}}"))
                .hasMessageContaining("cannot change");
        api().delete(Kind.TRANSFER, "granted");
    }

    /// Has a write reach the primary's log and no other, and then kills the primary. Returns the image with it.
    private Path leaveTail(Volume volume, Replica primary, Path image) throws IOException {
        volume.attachTo(primary.node());
        String uri = volume.uri();
        List<Daemon> others =
                volume.followers().stream().map(TransferTestBase::agentOf).toList();
        String mark = "uncommitted data".repeat(256);
        Path block = file("block", mark.getBytes(UTF_8));
        Path store = storeOf(primary);
        Daemon.killTogether(others);
        var write = CompletableFuture.supplyAsync(Command.of("nbdcopy", block, uri)::attempt);
        Await.until(
                "the write to be logged",
                () -> Command.of("grep", "-rqF", "uncommitted data", store.resolve("wal"))
                                .attempt()
                                .status()
                        == 0);
        agentOf(primary).kill();
        assertThat(write.join().status()).isNotZero();
        volume.change("{attachTo: null}");
        others.forEach(agent -> cluster.start(agent.name()));
        Path expected = Files.copy(image, directory.resolve("with-tail.img"));
        Command.of("dd", "if=" + block, "of=" + expected, "conv=notrunc").run();
        return expected;
    }

    private Process begunExport(Volume volume) throws IOException {
        Process export = start("export", volume.name(), "-");
        assertThat(export.getInputStream().readNBytes(4096)).hasSize(4096);
        return export;
    }

    private static String transferOf(Volume volume) {
        return Await.value(
                        "a Transfer",
                        () -> api().listOfVolume(Kind.TRANSFER, volume.name()).stream()
                                .findFirst())
                .name();
    }
}
