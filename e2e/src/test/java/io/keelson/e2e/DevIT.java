package io.keelson.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.cluster.Evidence;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.LocalCluster;
import io.keelson.devtools.cluster.PluginFolder;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.e2e.monitoring.Scrape;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/// `./dev` as a newcomer meets it: from a tree with nothing built, here under awkward paths and beside the cluster
/// that the other tests share.
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class DevIT {
    private static final ByteBuffer DATA = ByteBuffer.wrap(new byte[] {1, 2, 3}).asReadOnlyBuffer();

    @TempDir
    Path directory;

    private Path tree;
    private LocalCluster cluster;

    @Test
    @Tag("long")
    void aClusterComesUpFromAFreshTreeResumesAndGoesAway() throws IOException {
        tree = Folders.create(directory.resolve("fresh tree"));
        Command.of(
                        "sh",
                        "-c",
                        "tar -C \"$0\" --exclude=target --exclude=.git --exclude=.keelson -c . | tar -C \"$1\" -x")
                .with(Build.root(), tree)
                .run();
        var home = new Home(directory.resolve("it's a home, and a long one ".repeat(5) + "é"));
        cluster = new LocalCluster(home, List.of(), _ -> {});
        try {
            comesUp();
            resumesWithItsData();
            startsAKilledAgent();
            keepsItsStoresWhenTheDefinitionsAreDeleted();
            recoversTheDemoWithEtcdWiped();
            dev("down", "--delete").run();
            assertThat(home.path()).doesNotExist();
        } catch (RuntimeException | AssertionError e) {
            Evidence.keep(cluster, "e2e", "DevIT");
            throw e;
        } finally {
            cluster.delete();
        }
    }

    private void comesUp() throws IOException {
        assertThat(dev("up").run()).contains(demo().uri());
        try (var client = NbdClient.connect(demo().uri())) {
            client.call(Request.write(1, DATA));
        }
        assertThat(cluster.kubectl("get", "keelson")).contains("demo", "Healthy", "InSync", "node-4");
        assertThat(cluster.kubectl("keelson", "status")).contains("1 healthy", "demo", "4 of 4 ready");
        assertThat(new PluginFolder(cluster.home()).isTrained()).isTrue();
        assertThat(cluster.kubectl("explain", "volume.spec.size")).contains("cannot shrink");
        for (String name : Home.KEELSON) {
            Daemon daemon = cluster.daemon(name);
            String url = Folders.read(daemon.directory().resolve("metrics")).orElseThrow();
            assertThat(Scrape.at(url).names()).contains("process_uptime_seconds");
            // A machine that is short of disk is no fault of the cluster.
            assertThat(Folders.read(daemon.log()).orElseThrow().lines())
                    .as("a start is structured, and has no warning")
                    .allMatch(line -> line.matches("time=\\S+ level=info msg=.*") || line.contains("reason=DiskLow"));
        }
    }

    private void resumesWithItsData() throws IOException {
        dev("down").run();
        assertThat(cluster.daemons(Home.PROCESSES)).noneMatch(Daemon::isRunning);

        dev("up").run();

        assertTheDemoHasItsData();
    }

    private void startsAKilledAgent() {
        String node = demo().followers().getFirst().node();
        Command.of("sh", "-c", "kill -9 $(cat \"$0/pid\")", cluster.daemon(node).directory())
                .run();
        demo().awaitPhase("Degraded");

        dev("start", node).run();

        demo().awaitHealthy();
        assertThat(dev("start", "node-5").attempt().output()).contains("There is no process \"node-5\"");
    }

    private void keepsItsStoresWhenTheDefinitionsAreDeleted() {
        // Detached, so that nothing else holds the deletion back.
        demo().change("{attachTo: null}");
        demo().awaitHealthy();
        List<Path> stores = demo().voters().stream()
                .map(replica -> replica.store(cluster.api()))
                .toList();

        cluster.kubectl("delete", "customresourcedefinitions", "--all", "--timeout=2m");

        dev("down").run();
        assertThat(stores).hasSize(3).allSatisfy(store -> assertThat(store).isNotEmptyDirectory());
    }

    private void recoversTheDemoWithEtcdWiped() throws IOException {
        Folders.delete(cluster.home().data(Home.ETCD));

        assertThat(dev("up").run()).contains("Recovered");

        demo().attachTo("node-1");
        assertTheDemoHasItsData();
    }

    private void assertTheDemoHasItsData() throws IOException {
        try (var client = NbdClient.connect(demo().uri())) {
            assertThat(client.call(Request.read(1, DATA.remaining()))).isEqualTo(DATA);
        }
    }

    private Volume demo() {
        return new Volume(cluster.api(), "demo");
    }

    private Command dev(Object... arguments) {
        return Command.of(tree.resolve("dev"))
                .with(arguments)
                .withVariable("KEELSON_HOME", cluster.home().path());
    }
}
