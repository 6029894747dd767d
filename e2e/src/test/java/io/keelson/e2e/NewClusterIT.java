package io.keelson.e2e;

import static io.keelson.e2e.support.Disasters.assertHolds;
import static io.keelson.e2e.support.Disasters.write;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Folders;
import io.keelson.e2e.support.OwnClusterTest;
import io.keelson.e2e.support.Plugin;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// A9: the disks go into a new cluster, with another ID, other keys and other node names.
@Tag("long")
class NewClusterIT extends OwnClusterTest {
    @Test
    void theVolumeFollowsItsDisksWhateverTheirNodesAreCalledAndWheneverTheyJoin() {
        Volume volume = Volume.attachedLocally(api(), "moved", 64 << 20);
        write(volume, 1);
        volume.snapshot("before");
        Replica retired = volume.followers().getFirst();
        volume.replace(retired, "chosen");
        volume.awaitHealthyWithout(retired);
        write(volume, 2);
        List<Replica> voters = volume.voters();
        startNewCluster();

        join("north", retired.node());
        // This one has the name that another voter's node had.
        join(voters.get(1).node(), voters.get(0).node());
        assertThat(plugin.fail(Plugin.FAILED, "recover")).contains("Only 1 of its 3");
        join("south", voters.get(1).node());
        assertThat(plugin.run("recover")).contains("2/3", "Recovered");
        volume = new Volume(api(), "moved");
        join("west", voters.get(2).node());

        volume.attachTo("west");
        assertThat(volume.voters())
                .containsExactly(
                        new Replica(voters.get(0).name(), voters.get(1).node()),
                        new Replica(voters.get(1).name(), "south"),
                        new Replica(voters.get(2).name(), "west"));
        assertHolds(volume, 2);
        api().await(
                        Kind.REPLICA,
                        retired.name(),
                        "retired",
                        replica -> replica.phase().equals("Retired"));
        assertHolds(Volume.create(api(), "restored", "{size: 64Mi, attachTo: north, source: {snapshot: before}}"), 1);

        List<Path> stores = disasters.storesOf(volume);
        api().delete(Kind.SNAPSHOT, "before");
        volume.delete();
        assertThat(stores).allSatisfy(store -> assertThat(store).doesNotExist());
        Await.until(
                "no node to hold anything back",
                () -> api().list(Kind.STORAGE_NODE).stream().noneMatch(node -> node.has("/status/heldVolumes")));
    }

    @Test
    void aLoneStoreServesOnceAPersonSalvagesIt() {
        Volume volume = Volume.attachedLocally(api(), "lone", 64 << 20);
        write(volume, 1);
        Replica survivor = volume.primary();
        startNewCluster();
        join("north", survivor.node());
        plugin.fail(Plugin.FAILED, "recover", "lone", "--partial");
        volume = new Volume(api(), "lone");

        api().await(Kind.REPLICA, survivor.name(), "open", replica -> replica.has("/status/report/position"));
        plugin.run("salvage", "lone", "--from", survivor.name(), "--yes");
        volume.change("{attachTo: north}");

        assertThat(plugin.run("recover")).contains("Recovered");
        assertHolds(volume, 1);
    }

    private void startNewCluster() {
        cluster.down();
        Folders.delete(cluster.home().data(Home.ETCD));
        for (String node : Home.NODES) {
            Folders.delete(cluster.home().data(node).resolve("node.key"));
            move(cluster.home().data(node), shelf(node));
        }
        cluster.start(Home.API_SERVER);
        cluster.start(Home.OPERATOR);
        Await.until("the CRDs", api()::servesKeelson);
    }

    /// Starts an agent on the disk that `oldNode` had.
    private void join(String node, String oldNode) {
        move(shelf(oldNode), cluster.home().data(node));
        startGuest(
                node,
                cluster.agentCommand(node, cluster.home().port(node)).withVariable("KUBECONFIG", kubeconfig("admin")));
        api().await(Kind.STORAGE_NODE, node, "ready", status -> status.is("Ready"));
    }

    private Path shelf(String node) {
        return cluster.home().path().resolve("shelf").resolve(node);
    }

    private static void move(Path from, Path to) {
        Folders.create(to.getParent());
        Folders.unchecked(() -> Files.move(from, to));
    }
}
