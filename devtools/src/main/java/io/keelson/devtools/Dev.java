package io.keelson.devtools;

import static io.keelson.devtools.cluster.Home.quote;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.keelson.devtools.bench.Bench;
import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.LocalCluster;
import io.keelson.devtools.cluster.PluginFolder;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.devtools.soak.ClusterSoak;
import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.Folders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;

/// The commands that `./dev` hands over once the tools are found and the jars built.
@Command(
        name = "./dev",
        subcommands = {Bench.class, ClusterSoak.class})
public final class Dev {
    private static final String DEMO = "demo";
    private static final int READ_TIMEOUT_SECONDS = 5;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Dev())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((exception, _, _) -> explain(exception))
                .execute(arguments));
    }

    @Command(name = "up", description = "Start or resume the local cluster.")
    void up() {
        LocalCluster cluster = cluster();
        cluster.up();
        if (cluster.api().find(Kind.VOLUME, DEMO).isEmpty()) {
            recoverDemo(cluster);
        }
        if (cluster.api().find(Kind.VOLUME, DEMO).isEmpty()) {
            Volume.create(cluster.api(), DEMO, "{size: 1Gi, replicas: 3, attachTo: node-1}");
        }
        System.out.println("Waiting for the volume " + DEMO);
        var demo = new Volume(cluster.api(), DEMO);
        demo.await("placed", status -> status.has("/status/primary"));
        new PluginFolder(cluster.home()).train(List.of(DEMO));
        // A resumed cluster's status is the one from before it stopped, so only a read shows that it serves.
        demo.await(
                "served", status -> Volume.isHealthy(status) && (!status.has("/spec/attachTo") || serves(demo.uri())));
        welcome(cluster.home(), demo);
    }

    @Command(name = "start", description = "Start one stopped or killed process again.")
    void start(@Parameters(paramLabel = "NAME", description = "node-N, operator or apiserver") String name) {
        LocalCluster cluster = cluster();
        if (cluster.daemon(name).isRunning()) {
            System.out.println(name + " is already running.");
        }
        cluster.start(name);
    }

    @Command(name = "down", description = "Stop the local cluster.")
    void down(@Option(names = "--delete", description = "Also remove its data.") boolean delete) {
        LocalCluster cluster = cluster();
        if (!cluster.home().exists()) {
            System.out.println("There is no cluster in " + cluster.home().path() + ".");
        } else if (delete) {
            cluster.delete();
            System.out.println("Stopped the cluster and deleted its data.");
        } else {
            cluster.down();
            System.out.println("Stopped the cluster. ./dev up resumes it; ./dev down --delete removes its data.");
        }
    }

    /// The plugin learns to start fast from a run against a cluster, so one is started for that alone.
    @Command(name = "plugin", description = "Write the kubectl plugin's archive.")
    void plugin(@Parameters(paramLabel = "FILE") Path archive) throws IOException {
        Path scratch = Files.createTempDirectory(Build.root().resolve("devtools/target"), "plugin-cluster");
        var cluster = new LocalCluster(new Home(scratch), List.of(), _ -> {});
        Runtime.getRuntime().addShutdownHook(new Thread(cluster::discard));
        System.out.println("Starting a cluster for the plugin's trial run");
        cluster.up();
        Volume.create(cluster.api(), DEMO, "{size: 1Mi, attachTo: node-1}").awaitHealthy();
        new PluginFolder(cluster.home()).pack(List.of(DEMO), archive);
        System.out.printf(
                "Wrote %s (%d MiB). Unpack it anywhere, and put its folder kubectl-keelson on the PATH.%n",
                archive, Files.size(archive) >> 20);
    }

    private static LocalCluster cluster() {
        var home = new Home(Path.of(System.getenv().getOrDefault("KEELSON_HOME", ".keelson")));
        return new LocalCluster(home, List.of(), System.out::println);
    }

    /// If etcd or the CRDs were lost, an empty demo would take the name of the one whose stores are still here.
    private static void recoverDemo(LocalCluster cluster) {
        if (Home.NODES.stream()
                .allMatch(node -> Folders.list(cluster.home().data(node).resolve("stores"))
                        .isEmpty())) {
            return;
        }
        try {
            System.out.println(cluster.kubectl("keelson", "recover", DEMO));
        } catch (Failure failure) {
            System.out.println("No volume demo was recovered, and its stores are kept. " + failure.getMessage());
        }
    }

    private static boolean serves(String uri) {
        return CompletableFuture.supplyAsync(
                        () -> NbdClient.tryCall(uri, Request.read(0, 1)).isPresent(), Thread::startVirtualThread)
                .completeOnTimeout(false, READ_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .join();
    }

    private static void welcome(Home home, Volume demo) {
        Resource status = demo.awaitHealthy();
        String uri = status.text("/status/attachment/uri");
        if (uri.isEmpty()) {
            System.out.println("The volume demo is healthy, and attached nowhere. Set spec.attachTo to serve it.");
            return;
        }
        String victim = demo.voters().stream()
                .map(Volume.Replica::node)
                .filter(node -> !node.equals(status.text("/spec/attachTo")))
                .findFirst()
                .orElseGet(demo::spareNode);
        System.out.printf(
                """

                The volume demo is healthy, and serves NBD at
                  %s

                Try:
                  1. See the cluster:  . %s && kubectl keelson status
                  2. Write and read:   qemu-io -f raw -c 'write -P 42 0 1M' -c 'read -P 42 0 1M' %s
                                       kubectl keelson verify demo
                  3. Lose a node:      kill -9 $(cat %s), write again, run kubectl keelson doctor, then ./dev start %s

                Metrics are at http://%s/metrics, and those of each agent at the URL in %s.
                ./dev down stops the cluster.
                """,
                uri,
                quote(home.environmentFile()),
                quote(uri),
                quote(home.daemon(victim).directory().resolve("pid")),
                victim,
                home.metricsAddress(Home.OPERATOR),
                quote(home.path().resolve("node-N/metrics")));
    }

    private static int explain(Exception exception) throws Exception {
        if (!(exception instanceof Failure
                || exception instanceof UncheckedIOException
                || exception instanceof KubernetesClientException)) {
            throw exception;
        }
        System.err.println("dev: " + exception.getMessage());
        return 1;
    }
}
