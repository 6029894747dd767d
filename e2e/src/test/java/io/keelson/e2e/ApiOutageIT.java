package io.keelson.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.ApiRelay;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.e2e.support.CountedWriter;
import io.keelson.e2e.support.OwnClusterTest;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// The operator and the agents reach the API server through a relay.
@Tag("long")
class ApiOutageIT extends OwnClusterTest {
    private static final int SIZE = 16 << 20;

    /// Tells a pause from a hang, also on a busy machine. The tests print what it took.
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private ApiRelay relay;

    @Override
    protected void beforeUp() {
        relay = cluster.relayApi();
    }

    @AfterEach
    void closeRelay() {
        relay.close();
    }

    @Test
    void aPrimaryIsElectedThoughEveryOpenConnectionIsSilent() {
        Volume volume = Volume.attachedRemotely(api(), "data", SIZE);
        assertFailoverAfterSilence(volume, "over HTTP/2");

        // As behind a proxy that lacks HTTP/2, and its pings.
        Daemon.killTogether(cluster.daemons(Home.KEELSON));
        cluster.daemon(Home.OPERATOR).start(cluster.operatorCommand().withVariable("HTTP2_DISABLE", "true"));
        for (String node : Home.NODES) {
            var command = cluster.agentCommand(node, cluster.home().port(node));
            cluster.daemon(node).start(command.withVariable("HTTP2_DISABLE", "true"));
        }
        Await.until("the volume to serve", () -> Volume.isHealthy(volume.get()) && serves(volume));
        assertFailoverAfterSilence(volume, "over HTTP/1.1");
    }

    @Test
    void thePluginGoesOnWaitingOverANewConnection() {
        Volume volume = Volume.attachedRemotely(api(), "data", SIZE);
        Replica follower = volume.followers().getFirst();
        cluster.daemon(Home.OPERATOR).kill();
        String version = volume.get().text("/metadata/resourceVersion");

        var promotion = plugin.inBackground("promote", follower.name(), "--kubeconfig", relay.kubeconfig("admin"));
        volume.await("asked", asked -> !asked.text("/metadata/resourceVersion").equals(version));
        // The answer to its write must be through: a write is never sent twice.
        Await.pause(Duration.ofSeconds(2));
        relay.silenceOpenConnections();
        cluster.start(Home.OPERATOR);

        promotion.join().expect(0);
        assertThat(volume.primary()).isEqualTo(follower);
    }

    @Test
    void anAbsentApiServerIsAskedSeldomAndLoggedOnceAndItsReturnEndsThePause() {
        Volume volume = Volume.attachedRemotely(api(), "data", SIZE);
        Daemon primary = cluster.daemon(volume.primary().node());
        List<Daemon> survivors = cluster.daemons(Home.KEELSON).stream()
                .filter(daemon -> !daemon.equals(primary))
                .toList();
        try (var writer = new CountedWriter(volume.uri(), SIZE)) {
            writer.awaitProgress();
            List<Integer> marks =
                    survivors.stream().map(each -> log(each).length()).toList();

            cluster.daemon(Home.API_SERVER).kill();
            int before = relay.connections();
            Await.pause(Duration.ofSeconds(10));
            double rate = (relay.connections() - before) / 10.0;
            System.out.printf("With no API server: %.1f connections a second%n", rate);
            primary.kill();
            cluster.start(Home.API_SERVER);
            assertWritesResume(writer, "the API server's return");
            writer.awaitProgress();

            assertThat(rate).isLessThan(20);
            for (int i = 0; i < survivors.size(); i++) {
                assertThat(log(survivors.get(i)).substring(marks.get(i)).lines())
                        .filteredOn(line -> line.matches(".*msg=\"Can(not)? .*") && !line.contains("peer="))
                        .satisfiesExactly(
                                line -> assertThat(line).contains("Cannot reach the API server"),
                                line -> assertThat(line).contains("Can reach the API server again"));
            }
        }
    }

    private void assertFailoverAfterSilence(Volume volume, String how) {
        try (var writer = new CountedWriter(volume.uri(), SIZE)) {
            writer.awaitProgress();
            Replica primary = volume.primary();

            relay.silenceOpenConnections();
            cluster.daemon(primary.node()).kill();

            assertWritesResume(writer, "the silence " + how);
            assertThat(volume.primary()).isNotEqualTo(primary);
        }
    }

    /// Answers that were on their way when the primary died do not count.
    private static void assertWritesResume(CountedWriter writer, String event) {
        long startNanos = System.nanoTime();
        int target = writer.acknowledged() + 10;
        assertThat(Await.within(TIMEOUT, () -> writer.acknowledged() > target))
                .as("writes resume after " + event)
                .isTrue();
        System.out.printf("Writes resumed %.1f s after %s%n", (System.nanoTime() - startNanos) / 1e9, event);
    }

    private static boolean serves(Volume volume) {
        try {
            CountedWriter.read(volume.uri(), 0, 512);
            return true;
        } catch (RuntimeException _) {
            return false;
        }
    }

    private static String log(Daemon daemon) {
        return Folders.read(daemon.log()).orElse("");
    }
}
