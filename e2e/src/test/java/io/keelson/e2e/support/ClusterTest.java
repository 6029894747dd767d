package io.keelson.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Api;
import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.cluster.Evidence;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.LocalCluster;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;

/// The tests of a JVM share one cluster. One that passes leaves it whole and empty; after one that fails it is made
/// anew.
@Timeout(value = 4, unit = TimeUnit.MINUTES)
public abstract class ClusterTest {
    protected static final int MEBIBYTE = 1 << 20;
    protected static final int SIZE = 64 * MEBIBYTE;
    protected static final LocalCluster cluster = new LocalCluster(
            new Home(Build.root().resolve("e2e/target/cluster" + System.getProperty("keelson.fork", ""))),
            List.of(),
            _ -> {});
    protected static final Plugin plugin = new Plugin(cluster);

    private static int volumes;

    static {
        cluster.delete();
        Runtime.getRuntime().addShutdownHook(new Thread(cluster::discard));
    }

    @RegisterExtension
    final AfterEachCallback tidy = this::tidy;

    private final List<CheckedWriter> writers = new ArrayList<>();
    private long seed;

    @BeforeEach
    void startCluster(TestInfo test) {
        seed = test.getDisplayName().hashCode();
        if (!cluster.home().exists()) {
            Folders.delete(cluster.home().path());
            cluster.up();
        }
    }

    protected static Api api() {
        return cluster.api();
    }

    protected static String newName() {
        return "test-" + ++volumes;
    }

    protected static Volume create(String spec) {
        return Volume.create(api(), newName(), spec);
    }

    protected static Volume localVolume() {
        return Volume.attachedLocally(api(), newName(), SIZE);
    }

    protected static Volume remoteVolume() {
        return Volume.attachedRemotely(api(), newName(), SIZE);
    }

    public static Daemon agentOf(Replica replica) {
        return cluster.daemon(replica.node());
    }

    /// Fills the volume with random data, and goes on writing to it in the background.
    protected CheckedWriter writeTo(Volume volume) {
        var writer = new CheckedWriter(SIZE, seed + writers.size());
        writers.add(writer);
        writer.fill(volume.uri());
        writer.start(volume.uri());
        return writer;
    }

    /// A primary reads from its own store alone, so promoting each voter in turn shows what each holds.
    protected static void assertEachReplicaServes(Volume volume, CheckedWriter writer) {
        writer.stop();
        writer.verify(volume.uri());
        for (Replica follower : volume.followers()) {
            promote(volume, follower);
            writer.verify(volume.uri());
            assertThat(volume.primary()).isEqualTo(follower);
        }
    }

    protected static void promote(Volume volume, Replica replica) {
        volume.promote(replica);
    }

    /// Waits for a condition to be false for this reason and for its event, and returns the message.
    protected static String awaitObstacle(Volume volume, String type, String reason) {
        Resource status = volume.await(
                "not %s because of %s".formatted(type, reason),
                candidate -> candidate
                        .condition(type)
                        .filter(condition -> condition.text("/status").equals("False")
                                && condition.text("/reason").equals(reason))
                        .isPresent());
        api().awaitEvent(volume.name(), reason);
        return status.condition(type).orElseThrow().text("/message");
    }

    protected static Resource awaitReplica(Replica replica, String phase) {
        return api().await(
                        Kind.REPLICA,
                        replica.name(),
                        phase,
                        status -> status.phase().equals(phase));
    }

    public static Path storeOf(Replica replica) {
        return replica.store(api());
    }

    protected static List<String> retiredOf(Volume volume) {
        return volume.get().items("/status/retired").stream()
                .map(retirement -> retirement.text("/replica"))
                .toList();
    }

    private void tidy(ExtensionContext test) {
        writers.forEach(CheckedWriter::close);
        boolean reusable = false;
        try {
            if (test.getExecutionException().isEmpty()) {
                restore();
                reusable = true;
            }
        } finally {
            if (!reusable) {
                Evidence.keep(cluster, "e2e", test.getRequiredTestMethod().getName());
                cluster.delete();
            }
        }
    }

    /// A test starts again what it killed, so a process that is missing here has crashed.
    private static void restore() {
        cluster.daemons(Home.PROCESSES).forEach(Daemon::requireRunning);
        api().list(Kind.VOLUME).forEach(volume -> new Volume(api(), volume.name()).delete());
        for (String node : Home.NODES) {
            api().await(Kind.STORAGE_NODE, node, "usable", status -> status.is("Ready") && status.is("DisksUsable"));
        }
    }
}
