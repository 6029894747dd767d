package io.keelson.e2e;

import static io.keelson.e2e.support.Disasters.assertHolds;
import static io.keelson.e2e.support.Disasters.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.SmallDisk;
import io.keelson.e2e.support.OwnClusterTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Data directories that move, are cloned, share a filesystem, or are on one that cannot be durable.
@Tag("long")
class DataDirectoriesIT extends OwnClusterTest {
    @Test
    void replicasFollowTheirDiskToANewPathAndANewNameAndTheOriginalNeverCountsAgain() throws IOException {
        Volume single = served("single", 1);
        Volume triple = served("triple", 3);
        List<String> voters = triple.get().texts("/status/voters");
        write(single, 1);
        write(triple, 1);

        long epoch = single.epoch();
        cluster.daemon("node-1").kill();
        Path moved =
                Files.move(cluster.home().data("node-1"), cluster.home().path().resolve("moved"));
        Daemon agent = startAgent("node-1", moved);
        single.await("served again", volume -> Volume.isHealthy(volume) && volume.number("/status/epoch") > epoch);
        assertThat(single.primary().store(api())).startsWith(moved);
        assertHolds(single, 1);

        agent.kill();
        api().await(Kind.STORAGE_NODE, "node-1", "down", node -> !node.is("Ready"));
        single.awaitPhase("Unavailable");
        assertThat(plugin.attempt("doctor").output()).contains("volume/single").doesNotContain("salvage single");
        Command.of("cp", "-a", moved, cluster.home().path().resolve("clone")).run();
        Daemon renamed = startAgent("renamed", cluster.home().path().resolve("clone"));
        for (Volume volume : List.of(single, triple)) {
            volume.attachTo("renamed");
            assertHolds(volume, 1);
            write(volume, 2);
        }
        assertThat(triple.get().texts("/status/voters")).isEqualTo(voters);
        assertThat(triple.voters()).extracting(Volume.Replica::node).contains("renamed");

        renamed.kill();
        startAgent("node-1", moved);
        api().await(Kind.STORAGE_NODE, "renamed", "down", node -> !node.is("Ready"));
        api().await(Kind.STORAGE_NODE, "node-1", "with strays", node -> node.has("/status/heldVolumes/1/strays"));
        assertThat(plugin.attempt("doctor").output()).contains("belong on another node");
        assertThat(single.get().text("/status/authority/members/0/node")).isEqualTo("renamed");
        long before = single.epoch();
        api().delete(Kind.STORAGE_NODE, "renamed");
        startAgent("third-name", cluster.home().path().resolve("clone"));
        single.await("in a new epoch", volume -> volume.number("/status/epoch") > before);
        single.attachTo("third-name");
        assertHolds(single, 2);
    }

    @Test
    void twoDirectoriesOnOneFilesystemShareItsSpaceBehindBindMountsToo(@TempDir Path parent) {
        assumeTrue(SmallDisk.canMount());
        Home.NODES.forEach(this::remove);
        try (var _ = new SmallDisk(parent.resolve("disk"), "ext4", 1024)) {
            List.of("disk/a", "disk/b", "a", "b").forEach(name -> Folders.create(parent.resolve(name)));
            List.of("a", "b")
                    .forEach(name -> Command.of("mount", "--bind", parent.resolve("disk/" + name), parent.resolve(name))
                            .run());
            try {
                assertOneFilesystem(parent.resolve("a"), parent.resolve("b"));
            } finally {
                cluster.daemon("shared").kill();
                List.of("a", "b")
                        .forEach(name -> Command.of("umount", "--lazy", parent.resolve(name))
                                .run());
            }
        }
    }

    private void assertOneFilesystem(Path one, Path other) {
        startAgent("shared", one, other);
        Resource node = api().await(Kind.STORAGE_NODE, "shared", "given both", found -> found.has("/status/disks/1"));
        List<Volume> volumes = IntStream.range(0, 4)
                .mapToObj(index -> Volume.create(api(), "large-" + index, "{size: 900Mi, replicas: 1}"))
                .toList();
        volumes.forEach(volume -> volume.await(
                "placed or refused",
                found -> Volume.isHealthy(found)
                        || found.condition("Placed")
                                .filter(placed -> placed.text("/reason").equals("TooLittleSpace"))
                                .isPresent()));

        assertThat(api().list(Kind.REPLICA)).as("200% of a little under 1Gi").hasSize(2);
        assertThat(node.text("/status/free")).endsWith("Mi");
        assertThat(plugin.attempt("status", "-o", "json").json().number("/nodes/0/capacityBytes"))
                .isEqualTo(node.number("/status/disks/0/capacityBytes"));
    }

    @Test
    void aDirectoryOnTmpfsIsRefusedWithItsCauseAndServesOnceItIsMoved() {
        assumeTrue(SmallDisk.canMount());
        Volume single = served("single", 1);
        write(single, 1);
        cluster.daemon("node-1").kill();
        Path memory = Folders.create(cluster.home().path().resolve("memory"));
        Path rescued = cluster.home().path().resolve("rescued");
        Command.of("mount", "-t", "tmpfs", "tmpfs", memory).run();
        try {
            Command.of("cp", "-a", cluster.home().data("node-1") + "/.", memory).run();
            Daemon agent = startAgent("node-1", memory);
            Await.until(
                    "doctor to name the cause",
                    () -> plugin.attempt("doctor").output().contains("it is on tmpfs"));
            single.awaitPhase("Unavailable");
            agent.kill();
            Command.of("cp", "-a", memory, rescued).run();
        } finally {
            Command.of("umount", "--lazy", memory).run();
        }

        startAgent("node-1", rescued);

        single.awaitHealthy();
        assertHolds(single, 1);
    }

    private Volume served(String name, int replicas) {
        Volume volume = Volume.create(api(), name, "{size: 64Mi, replicas: %d, attachTo: node-1}".formatted(replicas));
        volume.awaitHealthy();
        return volume;
    }

    private void remove(String node) {
        cluster.daemon(node).kill();
        api().delete(Kind.STORAGE_NODE, node);
    }

    private Daemon startAgent(String node, Path... directories) {
        return startGuest(
                node,
                cluster.agentCommand(node, cluster.home().port(node), List.of(directories))
                        .withVariable("KUBECONFIG", kubeconfig("admin")));
    }
}
