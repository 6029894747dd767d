package io.keelson.operator;

import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.keelson.authority.plan.PlannerSettings;
import io.keelson.kube.Api;
import io.keelson.kube.Backoff;
import io.keelson.kube.Outage;
import io.keelson.operator.claims.Affinities;
import io.keelson.operator.claims.Attacher;
import io.keelson.operator.claims.ClaimView;
import io.keelson.operator.claims.Dependents;
import io.keelson.operator.claims.Detacher;
import io.keelson.operator.claims.Provisioner;
import io.keelson.operator.claims.Reclaimer;
import io.keelson.operator.claims.Resizer;
import io.keelson.operator.claims.SnapshotSupport;
import io.keelson.operator.claims.UnfinishedVolumes;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.cluster.InstalledCrds;
import io.keelson.operator.cluster.NodeInventory;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ControllerManager;
import io.keelson.operator.controller.Events;
import io.keelson.operator.controller.Notices;
import io.keelson.operator.eviction.DeadDevices;
import io.keelson.operator.eviction.DeletedNodes;
import io.keelson.operator.eviction.HeldPods;
import io.keelson.operator.eviction.NodeLoss;
import io.keelson.operator.maintenance.MaintenanceController;
import io.keelson.operator.node.DiskEvents;
import io.keelson.operator.node.DriverLabels;
import io.keelson.operator.node.KeyRevoker;
import io.keelson.operator.node.Liveness;
import io.keelson.operator.volume.DeletedReplicas;
import io.keelson.operator.volume.LostVolumes;
import io.keelson.operator.volume.MissingSnapshots;
import io.keelson.operator.volume.PendingDeletions;
import io.keelson.operator.volume.Planning;
import io.keelson.operator.volume.ReplicaFinalizer;
import io.keelson.operator.volume.ReplicaWriter;
import io.keelson.operator.volume.SessionJanitor;
import io.keelson.operator.volume.SnapshotReconciler;
import io.keelson.operator.volume.TransferExpiry;
import io.keelson.operator.volume.VolumeReconciler;
import io.keelson.telemetry.AddressFlag;
import io.keelson.telemetry.LogFlags;
import io.keelson.telemetry.Logs;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/// The operator's command line. It alone reads the real clocks and makes threads, and hands both to the controllers.
@Command(
        name = "keelson-operator",
        sortOptions = false,
        usageHelpAutoWidth = true,
        description =
                "Places Keelson's volumes, elects their primaries and replaces their replicas. It finds the API server through KUBECONFIG or its service account.")
public final class OperatorMain implements Callable<Integer> {
    /// The start waits this long for an API server that has returned.
    private static final Duration LONGEST_RETRY_PAUSE = Duration.ofSeconds(1);

    private static final int MOST_WAITING_EVENTS = 4096;

    private final Clock clock = new SystemClock();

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

    private Uninstall watchForRemoval(String name) throws IOException {
        KubernetesClient client = Api.connect();
        var uninstall = new Uninstall(
                new ApiClient(client), name, () -> Runtime.getRuntime().halt(0), clock);
        uninstall.checkOnce();
        Runtime.getRuntime().addShutdownHook(new Thread(uninstall::checkOnce));
        new ControllerManager(client, OperatorMain::pool).start(uninstall);
        return uninstall;
    }

    private void run(KubernetesClient client) throws IOException, InterruptedException {
        var monitoring = new Monitoring(clock::monotonic);
        if (healthPort != null) {
            monitoring.serveProbes(healthPort);
        }
        if (metricsAddress != null) {
            monitoring.serveMetrics(metricsAddress);
        }
        String clusterId = prepare(client);
        var api = new ApiClient(client);
        var manager = new ControllerManager(client, OperatorMain::pool);
        var view = new ClusterView(client);
        var events = new Events(client, clock, eventSender(), _ -> false);

        // Failovers come first, and need no right to Kubernetes' own storage objects.
        var settings = new PlannerSettings(openTimeout, replaceAfter, overcommitPercent);
        var inventory = new NodeInventory(view, storageTolerations, clock);
        var planning = new Planning(clusterId, view, inventory, settings, clock);
        var replicas = new ReplicaWriter(api, view, clock);
        var volumes = new VolumeReconciler(api, view, inventory, planning, replicas, eventSender(), clock);
        manager.startAll(
                volumes,
                replicas,
                new ReplicaFinalizer(api, view.replicas, clock),
                new Liveness(api, view.storageNodes, monitoring::apiServerAnswered, clock),
                new SessionJanitor(api, view, clock),
                new TransferExpiry(api, view.transfers, clock),
                new PendingDeletions(api, view, clock),
                new KeyRevoker(api, view.storageNodes, clock),
                new SnapshotReconciler(api, view, events, clock),
                new MissingSnapshots(api, view, clock));
        view.storageNodes.listen(new DiskEvents(events)::nodeChanged, _ -> {});

        var claims = new ClaimView(client, view);
        var notices = new Notices(new Events(client, clock, eventSender(), _ -> false), clock);
        startClaims(manager, api, claims, notices);
        var dependents = new Dependents(api, view, claims);
        manager.startAll(
                new DriverLabels(api, view, notices, clock),
                new DeletedReplicas(api, view, dependents, clock),
                new LostVolumes(api, view, dependents, events, clock),
                new MaintenanceController(api, view, volumes.latestPlans, events, clock),
                new OperatorLease(api, clock));
        monitoring.becomeReady(series -> ClusterSeries.addAll(series, view, volumes.elections));
        LoggerFactory.getLogger(OperatorMain.class).info("The operator of cluster {} is running", clusterId);
        // It keeps no state and holds no lease, so it needs no orderly end.
        Thread.currentThread().join();
    }

    private void startClaims(ControllerManager manager, ApiClient api, ClaimView claims, Notices notices) {
        manager.startAll(
                new Provisioner(api, claims, notices, clock),
                new UnfinishedVolumes(api, claims, clock),
                new Reclaimer(api, claims, notices, clock),
                new Attacher(api, claims, clock),
                new Detacher(api, claims, clock),
                new Resizer(api, claims, notices, clock),
                new Affinities(api, claims, clock),
                new SnapshotSupport(api, claims, notices, manager, clock),
                new HeldPods(api, claims, notices, clock),
                new DeadDevices(api, claims, notices, restartOnDeadDevice, clock));
        if (evictOnNodeLoss) {
            var nodeLoss = new NodeLoss(api, claims, notices, clock);
            manager.startAll(nodeLoss, new DeletedNodes(api, claims, nodeLoss, clock));
        }
    }

    private static String prepare(KubernetesClient client) throws InterruptedException {
        var outage = new Outage("install the CRDs and read the cluster's ID");
        var backoff = new Backoff(LONGEST_RETRY_PAUSE);
        while (true) {
            try {
                if (new InstalledCrds(client).install()) {
                    return ClusterIdentity.loadOrCreate(client);
                }
            } catch (KubernetesClientException failure) {
                outage.failed(failure);
            }
            Thread.sleep(backoff.next());
        }
    }

    /// An idle controller keeps no worker.
    private static ExecutorService pool(int threads) {
        var pool = new ThreadPoolExecutor(threads, threads, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>());
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    private static Executor eventSender() {
        var waiting = new ArrayBlockingQueue<Runnable>(MOST_WAITING_EVENTS);
        return new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, waiting, new ThreadPoolExecutor.DiscardOldestPolicy());
    }

    private static final class SystemClock implements Clock {
        private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1);

        SystemClock() {
            timer.setRemoveOnCancelPolicy(true);
        }

        @Override
        public Instant now() {
            return Instant.now();
        }

        @Override
        public long nanos() {
            return System.nanoTime();
        }

        /// The planner counts whole milliseconds, and must find its wait over.
        @Override
        public Future<?> schedule(Duration delay, Runnable task) {
            return timer.schedule(task, delay.toMillis() + 1, TimeUnit.MILLISECONDS);
        }
    }
}
