package io.keelson.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.keelson.devtools.cluster.Api;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import io.keelson.e2e.support.Plugin;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Nodes and disks are closed, evacuated, cordoned, added and deleted.
class EvacuationIT extends ClusterTest {
    @Test
    @Tag("long")
    void everyReplicaLeavesUnderLoadAndTheNodeStaysClosed() {
        Volume volume = localVolume();
        Replica old = volume.primary();
        String node = old.node();
        Volume single = create("{size: %d, replicas: 1, attachTo: %s}".formatted(SIZE, node));
        CheckedWriter writer = writeTo(volume);
        CheckedWriter singleWriter = writeTo(single);
        Replica only = single.primary();
        List<Path> stores = List.of(storeOf(old), storeOf(only));
        String snapshot = newName();
        single.snapshot(snapshot);

        assertThat(plugin.run("evacuate", node)).contains(node + " is evacuated", "--delete-stores");

        assertThat(volume.voters()).hasSize(3).noneMatch(voter -> voter.node().equals(node));
        assertThat(single.voters())
                .singleElement()
                .matches(voter -> !voter.node().equals(node));
        assertThat(stores).allSatisfy(store -> assertThat(store).exists());
        plugin.fail(Plugin.REFUSED, "evacuate", node, "--delete-stores");
        plugin.run("evacuate", node, "--delete-stores", "--yes");
        assertThat(stores).allSatisfy(store -> assertThat(store).doesNotExist());
        for (CheckedWriter each : List.of(writer, singleWriter)) {
            each.awaitProgress();
            each.stop();
        }
        writer.verify(volume.uri());
        singleWriter.verify(single.uri());

        agentOf(old).kill();
        cluster.startAndAwaitReady(node);
        Volume restored = create("{size: %d, replicas: 4, source: {snapshot: %s}}".formatted(SIZE, snapshot));
        assertThat(awaitObstacle(restored, "Placed", "TooFewNodes")).contains(node + " is closed");
        plugin.run("evacuate", node, "--undo");
        restored.awaitHealthy();
        api().delete(Kind.SNAPSHOT, snapshot);
    }

    @Test
    @Tag("long")
    void itSaysWhyItCannotAndChangesNoVolume() {
        Volume everywhere = create("{size: 1Mi, replicas: 4}");
        List<String> voters = everywhere.awaitHealthy().texts("/status/voters");
        var blocked = plugin.inBackground("evacuate", "node-2");

        assertThat(plugin.fail(Plugin.NOT_FOUND, "evacuate", "node-9")).contains("node-9");
        assertThat(plugin.fail(Plugin.NOT_FOUND, "evacuate", "node-1", "--disk", "/no where"))
                .contains(cluster.home().data("node-1").toString());
        plugin.fail(Plugin.USAGE, "evacuate", "node-1", "--undo", "--close-only");
        assertThat(blocked.join().expect(Plugin.REFUSED).error()).contains("needs a running node", "--undo node-2");
        try (Api agent = cluster.apiAs("node-2")) {
            assertThatThrownBy(() -> agent.change(Kind.STORAGE_NODE, "node-2", "{use: null}"))
                    .hasMessageContaining("may not change spec.use");
            assertThatThrownBy(() -> agent.change(Kind.STORAGE_NODE, "node-3", "{use: {node: Evacuate}}"))
                    .hasMessageContaining("its own node");
        }

        plugin.run("evacuate", "node-2", "--close-only");
        assertThat(node("node-2").text("/spec/use/node")).isEqualTo("Closed");
        assertThat(node("node-2").has("/status/maintenance")).isFalse();
        assertThat(everywhere.awaitHealthy().texts("/status/voters")).isEqualTo(voters);
        api().change(Kind.STORAGE_NODE, "node-2", "{use: null}");
    }

    @Test
    void undoingCallsOffAMoveAndRemovesItsHalfMadeReplica() {
        Volume volume = create("{size: 1Mi, replicas: 3}");
        volume.awaitHealthy();
        List<Replica> voters = volume.voters();
        String node = voters.getFirst().node();
        Daemon spare = cluster.daemon(volume.spareNode());
        spare.freeze();
        api().change(Kind.STORAGE_NODE, node, "{use: {node: Evacuate}}");
        volume.await(
                "moving", status -> status.items("/status/authority/members").size() == 4);

        plugin.run("evacuate", node, "--undo");
        spare.thaw();

        assertThat(volume.get().text("/status/retired/0/reason")).isEqualTo("EvacuationUndone");
        Await.until(
                "the new replica to be deleted",
                () -> api().listOfVolume(Kind.REPLICA, volume.name()).size() == 3);
        assertThat(volume.voters()).isEqualTo(voters);
        assertThat(node(node).has("/spec/use")).isFalse();
    }

    @Test
    void cordoningANodeHandsItsPrimariesOver() {
        Volume volume = create("{size: 1Mi, replicas: 3}");
        volume.awaitHealthy();
        String node = volume.primary().node();
        var host =
                new NodeBuilder().withNewMetadata().withName(node).endMetadata().build();
        api().client().resource(host).serverSideApply();

        cluster.kubectl("cordon", node);

        volume.await(
                "led from another node",
                status -> Volume.isHealthy(status)
                        && !status.text("/status/primary/node").equals(node));
        api().client().resource(host).delete();
    }

    @Test
    @Tag("long")
    void aDiskIsEvacuatedToAnotherOfItsNodeUnderLoad(@TempDir Path parent) {
        Volume everywhere = create("{size: %d, replicas: 4, attachTo: node-1}".formatted(SIZE));
        Volume single = create("{size: %d, replicas: 1, attachTo: node-1}".formatted(SIZE));
        everywhere.awaitHealthy();
        single.awaitHealthy();
        Path second = Folders.create(parent.resolve("second disk"));
        Daemon agent = cluster.daemon("node-1");
        agent.kill();
        agent.start(
                cluster.agentCommand("node-1", cluster.home().port("node-1")).with("--data-dir", second));
        api().await(Kind.STORAGE_NODE, "node-1", "given a disk", node -> node.has("/status/disks/1"));
        Await.until("both to be served", () -> everywhere.epoch() > 1 && single.epoch() > 1);
        everywhere.awaitHealthy();
        single.awaitHealthy();
        CheckedWriter writer = writeTo(everywhere);
        CheckedWriter singleWriter = writeTo(single);

        plugin.run("evacuate", "node-1", "--disk", cluster.home().data("node-1") + "/");

        assertThat(storeOf(single.primary())).startsWith(second);
        assertThat(everywhere.voters())
                .anySatisfy(voter -> assertThat(storeOf(voter)).startsWith(second));
        assertEachReplicaServes(everywhere, writer);
        assertEachReplicaServes(single, singleWriter);
        plugin.run("evacuate", "node-1", "--undo", "--disk", cluster.home().data("node-1"));
        assertThat(node("node-1").has("/spec/use")).isFalse();
        everywhere.delete();
        single.delete();
        agent.kill();
        cluster.startAndAwaitReady("node-1");
    }

    @Test
    @Tag("long")
    void aDeletedNodeIsReplacedAndANewOneHealsWhatIsDegraded() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        Replica gone = volume.followers().getFirst();
        String other = volume.followers().getLast().node();
        cluster.wipe(gone.node());
        assertThat(plugin.fail(Plugin.REFUSED, "evacuate", other)).contains(gone.node() + " is down");
        plugin.run("evacuate", other, "--undo");

        api().delete(Kind.STORAGE_NODE, gone.node());
        volume.awaitHealthyWithout(gone);
        Volume wide = create("{size: 1Mi, replicas: %d}".formatted(Home.NODES.size()));
        wide.awaitPhase("Degraded");
        cluster.start(gone.node());

        wide.awaitHealthy();
        assertEachReplicaServes(volume, writer);
    }

    @Test
    @Tag("long")
    void theReplicasOfAKubeletsNodeAreReplacedWhenItsNodeObjectIsGone() {
        Volume volume = localVolume();
        Replica gone = volume.followers().getFirst();
        agentOf(gone).kill();

        // What an agent that serves a kubelet publishes. This cluster has no Node for it.
        cluster.kubectl(
                "patch",
                "knode",
                gone.node(),
                "--subresource=status",
                "--type=merge",
                "--patch={\"status\": {\"deviceDriver\": \"Fuse\"}}");

        assertThat(volume.awaitHealthyWithout(gone).text("/status/retired/0/reason"))
                .isEqualTo("NodeGone");
        cluster.startAndAwaitReady(gone.node());
    }

    private static Resource node(String name) {
        return api().get(Kind.STORAGE_NODE, name);
    }
}
