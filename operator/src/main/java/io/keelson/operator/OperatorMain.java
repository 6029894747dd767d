package io.keelson.operator;

import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.processing.retry.GenericRetry;
import io.keelson.authority.plan.PlannerSettings;
import io.keelson.crds.Names;
import io.keelson.kube.Api;
import io.keelson.kube.Backoff;
import io.keelson.kube.Heartbeats;
import io.keelson.kube.Outage;
import io.keelson.kube.objects.Times;
import io.keelson.operator.claims.ClaimControllers;
import io.keelson.operator.maintenance.MaintenanceController;
import io.keelson.telemetry.AddressFlag;
import io.keelson.telemetry.LogFlags;
import io.keelson.telemetry.Logs;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/// The operator's command line.
@Command(
        name = "keelson-operator",
        sortOptions = false,
        usageHelpAutoWidth = true,
        description =
                "Places Keelson's volumes, elects their primaries and replaces their replicas. It finds the API server through KUBECONFIG or its service account.")
public final class OperatorMain implements Callable<Integer> {
    /// A failover waits this long for an API server that has returned.
    private static final Duration LONGEST_RETRY_PAUSE = Duration.ofSeconds(1);

    /// More would only queue in the API server, where they can no longer take in newer facts.
    private static final int PASSES_AT_ONCE = 12;

    @Option(
            names = "--replace-after",
            paramLabel = "DURATION",
            converter = Flags.DurationFlag.class,
            description = "How long a node may be gone before its replicas are replaced. Default: 10m.")
    Duration replaceAfter = PlannerSettings.defaults().nodeTimeout();

    @Option(
            names = "--open-timeout",
            paramLabel = "DURATION",
            converter = Flags.DurationFlag.class,
            description = "How long a store may take to open before it is replaced. Default: 2m.")
    Duration openTimeout = PlannerSettings.defaults().openTimeout();

    @Option(
            names = "--overcommit",
            paramLabel = "FACTOR",
            converter = Flags.PercentFlag.class,
            description = "The sizes of the replicas on a disk may add up to this many times its capacity. Default: 2.")
    int overcommitPercent = PlannerSettings.defaults().overcommitPercent();

    @Option(names = "--health-port", paramLabel = "PORT", description = "Serve /healthz and /readyz on this port.")
    @Nullable
    Integer healthPort;

    @Option(
            names = "--metrics-address",
            paramLabel = "HOST:PORT",
            converter = AddressFlag.class,
            description = "Serve /metrics here.")
    @Nullable
    InetSocketAddress metricsAddress;

    @Mixin
    LogFlags logFlags = new LogFlags();

    @Option(
            names = "--evict-on-node-loss",
            arity = "1",
            paramLabel = "true|false",
            description = "Move pods off a lost node once their volumes are fenced. Default: true.")
    boolean evictOnNodeLoss = true;

    @Option(
            names = "--restart-on-dead-device",
            arity = "1",
            paramLabel = "true|false",
            description = "Delete a pod that has a controller when its mount of a volume has failed. Default: true.")
    boolean restartOnDeadDevice = true;

    @Option(
            names = "--storage-toleration",
            paramLabel = "JSON",
            converter = Flags.TolerationFlag.class,
            description = "A node with a NoSchedule taint gets a first replica only if one of these tolerates it.")
    List<Toleration> storageTolerations = new ArrayList<>();

    @Option(
            names = "--deployment",
            paramLabel = "NAME",
            description = "Its own Deployment. When that or its namespace is deleted, it releases its finalizers.")
    @Nullable
    String deployment;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] arguments) {
        Logs.install();
        System.exit(new CommandLine(new OperatorMain()).execute(arguments));
    }

    @Override
    public Integer call() throws InterruptedException {
        try {
            run(deployment == null ? Api.connect() : Api.connect(watchForRemoval(deployment)));
        } catch (IOException failure) {
            System.err.println("Cannot start: " + failure.getMessage());
            return 1;
        }
        return 0;
    }

    private static Departure watchForRemoval(String deployment) throws IOException {
        var departure = new Departure(deployment);
        Runnable check = guarded("see whether Keelson is being removed", departure::check);
        check.run();
        Runtime.getRuntime().addShutdownHook(new Thread(check));
        repeat(check);
        return departure;
    }

    private void run(KubernetesClient client) throws IOException, InterruptedException {
        var monitoring = new Monitoring(Times.MONOTONIC);
        if (healthPort != null) {
            monitoring.serveProbes(healthPort);
        }
        if (metricsAddress != null) {
            monitoring.serveMetrics(metricsAddress);
        }
        var crds = new InstalledCrds(client);
        String clusterId = prepare(client, crds);
        var wakeups = new Wakeups();
        var view = new ClusterView(client, storageTolerations, wakeups::wake);
        var finalizer = new ReplicaFinalizer(client, view, crds);
        view.start();
        var snapshots = new SnapshotView(client, view.shared().volumes(), wakeups::wake);
        var transfers = new TransferKeeper(client, wakeups::wake);
        var planning = new Planning(
                clusterId, view, PlannerSettings.defaults().withLimits(openTimeout, replaceAfter, overcommitPercent));
        var rush = new Rush(Times.MONOTONIC, wakeups::wake);
        var reconciler = new VolumeReconciler(client, view, snapshots, transfers, crds, planning, wakeups, rush);
        start(client, reconciler);
        repeat("take up postponed work", rush::tick);
        var liveness = new Liveness(client, view);
        repeat("check which nodes are alive", () -> {
            liveness.check();
            monitoring.apiServerAnswered();
        });
        Api.listen(view.shared().storageNodes(), new DiskEvents(new Events(client))::nodeChanged, _ -> {});
        repeat("tidy up sessions", new SessionJanitor(client, view)::sweep);
        repeat("end abandoned transfers", transfers::sweep);
        repeat("take up interrupted deletions", new PendingDeletions(client, view, snapshots)::sweep);
        repeat("revoke the keys of deleted nodes", new KeyRevoker(client, view)::sweep);
        repeat("finish deleting snapshots", new SnapshotKeeper(client, view, snapshots, crds)::sweep);
        var claims = ClaimControllers.start(
                client,
                view.shared(),
                snapshots.informer(),
                new Events(client)::raise,
                evictOnNodeLoss,
                restartOnDeadDevice);
        repeat("look after claims", claims::tick);
        var dependents = new Dependents(client, snapshots, claims);
        repeat("finish deleting replicas", () -> finalizer.sweep(dependents));
        var lost = new LostVolumes(client, view, dependents, crds, new Events(client));
        repeat("recover volumes that lost their finalizer", lost::sweep);
        var maintenance = new MaintenanceController(
                client,
                view.shared(),
                view.standings(),
                view.replicaInformer(),
                wakeups::wake,
                new Events(client)::raise);
        repeat("look after evacuations, drains and upgrades", maintenance::tick);
        repeat("show that the operator runs", () -> Heartbeats.renewForOperators(client));
        monitoring.becomeReady(series -> ClusterSeries.addAll(series, view, snapshots, reconciler.elections()));
        LoggerFactory.getLogger(OperatorMain.class).info("The operator of cluster {} is running", clusterId);
        // It keeps no state and holds no lease, so it needs no orderly end.
        Thread.currentThread().join();
    }

    private static String prepare(KubernetesClient client, InstalledCrds crds) throws InterruptedException {
        var outage = new Outage("install the CRDs and read the cluster's ID");
        var backoff = new Backoff(LONGEST_RETRY_PAUSE);
        while (true) {
            try {
                if (crds.install()) {
                    return ClusterIdentity.loadOrCreate(client);
                }
            } catch (KubernetesClientException failure) {
                outage.failed(failure);
            }
            Thread.sleep(backoff.next());
        }
    }

    /// There is no leader election: a failover must never wait for the lease of an operator that died with the
    /// primary.
    private static void start(KubernetesClient client, VolumeReconciler reconciler) {
        var operator = new Operator(settings -> settings.withKubernetesClient(client)
                .withConcurrentReconciliationThreads(PASSES_AT_ONCE)
                .withStopOnInformerErrorDuringStartup(false)
                .withUseSSAToPatchPrimaryResource(false));
        var retry = new GenericRetry()
                .setInitialInterval(50)
                .setMaxInterval(LONGEST_RETRY_PAUSE.toMillis())
                .withoutMaxAttempts();
        operator.register(
                reconciler,
                settings -> settings.withFinalizer(Names.FINALIZER)
                        .withGenerationAware(false)
                        .withInformerListLimit(Api.PAGE)
                        .withRetry(retry));
        operator.start();
    }

    private static void repeat(String activity, Runnable task) {
        repeat(guarded(activity, task));
    }

    private static void repeat(Runnable task) {
        var _ = Executors.newSingleThreadScheduledExecutor().scheduleWithFixedDelay(task, 0, 1, TimeUnit.SECONDS);
    }

    private static Runnable guarded(String activity, Runnable task) {
        var outage = new Outage(activity);
        return () -> {
            try {
                task.run();
                outage.succeeded();
            } catch (RuntimeException failure) {
                outage.failed(failure);
            }
        };
    }
}
