package io.keelson.e2e.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Folders;
import io.keelson.e2e.support.ClusterTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/// Images, and runs of the plugin whose pipes the test holds: they stand still wherever it stops reading or writing.
abstract class TransferTestBase extends ClusterTest {
    @TempDir
    Path directory;

    private final List<Process> started = new ArrayList<>();

    @AfterEach
    void killWhatStillRuns() {
        started.forEach(Process::destroyForcibly);
    }

    static byte[] random(int bytes) {
        var data = new byte[bytes];
        new SplittableRandom(bytes).nextBytes(data);
        return data;
    }

    Path file(String name, byte[] content) throws IOException {
        return Files.write(directory.resolve(name), content);
    }

    /// 64 MiB, of which a third is data.
    Path ext4() throws IOException {
        Path tree = Folders.create(directory.resolve("tree"));
        for (int index = 1; index <= 40; index++) {
            Files.write(tree.resolve("file-" + index), random(index * index * 997));
        }
        Path image = directory.resolve("my ext4.img");
        Command.of("mkfs.ext4", "-q", "-b", 4096, "-d", tree, image, "64M").run();
        return image;
    }

    Volume imported(Path image, Object... options) {
        var volume = new Volume(api(), newName());
        plugin.shell(
                        "kubectl keelson import \"$@\"",
                        Command.of(image, volume.name()).with(options).words().toArray())
                .expect(0);
        return volume;
    }

    /// The process is the plugin's own, so that a signal reaches it.
    Process start(Object... arguments) throws IOException {
        Command command = Command.of(
                        "bash",
                        "-c",
                        ". \"$0\"; exec kubectl-keelson \"$@\"",
                        cluster.home().environmentFile())
                .with(arguments);
        started.add(new ProcessBuilder(command.words())
                .redirectError(directory.resolve("error-" + started.size()).toFile())
                .start());
        return started.getLast();
    }

    /// Returns standard error.
    String awaitExit(Process process, int status) throws InterruptedException {
        int actual = process.waitFor();
        String error = Folders.read(directory.resolve("error-" + started.indexOf(process)))
                .orElseThrow();
        assertThat(actual).as(error).isEqualTo(status);
        return error;
    }

    static Command offline(Object... arguments) {
        return cluster.imageCommand().with(arguments);
    }

    static void awaitNoTraceOfTransfers(Volume volume) {
        Await.until(
                "the Transfers to go",
                () -> api().listOfVolume(Kind.TRANSFER, volume.name()).isEmpty());
        volume.await(
                "rid of hidden snapshots",
                status -> status.items("/status/authority/lineage/snapshots").stream()
                        .noneMatch(entry -> entry.text("/hidden").equals("true")));
    }

    static void assertSameBytes(Path actual, Path expected) throws IOException {
        assertThat(Files.mismatch(actual, expected))
                .as("the first byte of %s that differs", actual)
                .isEqualTo(-1);
    }
}
