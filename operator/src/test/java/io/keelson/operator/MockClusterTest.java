package io.keelson.operator;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.server.mock.KubernetesMockServer;
import io.fabric8.mockwebserver.Context;
import io.fabric8.mockwebserver.MockWebServer;
import io.javaoperatorsdk.operator.Operator;
import io.keelson.crds.Names;
import io.keelson.crds.Replica;
import io.keelson.crds.Session;
import io.keelson.crds.Snapshot;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.operator.claims.ClaimView;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.ControllerManager;
import io.keelson.operator.controller.Events;
import io.keelson.operator.controller.Notices;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/// The base of the tests of controllers: a mock API server, the operator's watches on it, and a clock set by hand.
public abstract class MockClusterTest {
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final Duration SECOND = Duration.ofSeconds(1);

    private final MockApiServer mock = new MockApiServer();
    private final KubernetesMockServer server = serve(mock);
    private final AtomicInteger passes = new AtomicInteger();
    private final List<Operator> running = new ArrayList<>();

    protected final ManualClock clock = new ManualClock();
    protected final KubernetesClient client = new KubernetesClientBuilder()
            .withConfig(new ConfigBuilder(Config.empty())
                    .withMasterUrl(server.url("/"))
                    .withNamespace("keelson")
                    .withRequestRetryBackoffLimit(0)
                    .build())
            .withKubernetesSerialization(Api.serialization())
            .build();
    protected final ControllerManager manager = new ControllerManager(client, this::pool);
    protected final Events events = new Events(client, clock, Runnable::run, _ -> false);
    protected final Notices notices = new Notices(events, clock);
    protected final ApiClient api = new ApiClient(client);
    protected final ClusterView view = installAndWatch();
    protected final ClaimView claims = new ClaimView(client, view);

    private static KubernetesMockServer serve(MockApiServer mock) {
        var server = new KubernetesMockServer(new Context(), new MockWebServer(), new HashMap<>(), mock, false);
        server.init(InetAddress.getLoopbackAddress(), 0);
        return server;
    }

    private ClusterView installAndWatch() {
        Stream.of(Volume.class, Replica.class, Snapshot.class, Session.class, StorageNode.class)
                .forEach(this::define);
        return new ClusterView(client);
    }

    @AfterEach
    void stop() {
        running.forEach(Operator::stop);
        client.close();
        // The mock now and then waits ten seconds for a watch that its client is closing at the same moment.
        Thread.startVirtualThread(server::destroy);
    }

    /// It counts the passes that are queued or under way.
    private ExecutorService pool(int threads) {
        return new ThreadPoolExecutor(threads, threads, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>()) {
            @Override
            public void execute(Runnable pass) {
                passes.incrementAndGet();
                super.execute(pass);
            }

            @Override
            protected void afterExecute(Runnable pass, Throwable failure) {
                passes.decrementAndGet();
            }
        };
    }

    /// Makes a CRD that has no schema, and does not hold back a status that comes with a new object.
    protected final void define(Class<? extends HasMetadata> type) {
        client.resource(Manifests.read(
                        CustomResourceDefinition.class,
                        """
                metadata: {name: %s}
                spec: {group: %s, scope: Cluster, names: {kind: %s, plural: %s}, versions: [{name: %s}]}
                """,
                        HasMetadata.getFullResourceName(type),
                        HasMetadata.getGroup(type),
                        HasMetadata.getKind(type),
                        HasMetadata.getPlural(type),
                        HasMetadata.getVersion(type)))
                .create();
    }

    protected final void start(Controller<?>... controllers) {
        Stream.of(controllers).forEach(controller -> running.add(manager.start(controller)));
    }

    protected final <T extends HasMetadata> T create(Class<T> type, String yaml, Object... values) {
        return create(Manifests.read(type, yaml, values));
    }

    /// Returns once the operator's watch of that kind has it.
    protected final <T extends HasMetadata> T create(T object) {
        T made = client.resource(object).create();

        Stream.of(
                        view.volumes,
                        view.replicas,
                        view.snapshots,
                        view.sessions,
                        view.transfers,
                        view.storageNodes,
                        view.hosts,
                        claims.persistentVolumes,
                        claims.attachments)
                .filter(informer -> informer.shared().getApiTypeClass().isInstance(made))
                .forEach(informer ->
                        await(() -> informer.get(made.getMetadata().getName()).isPresent()));
        return made;
    }

    /// A ready StorageNode with one large disk.
    ///
    /// @param status more fields of its status, each followed by a comma
    protected final StorageNode storageNode(String name, String status) {
        return create(StorageNode.class, """
                metadata: {name: %s}
                spec: {address: 127.0.0.1, port: 1, fingerprint: "sha256:%064x", versions: {protocol: 9, authority: 9}}
                status: {%s
                  disks: [{id: disk, path: /disk, capacityBytes: 99999999999, freeBytes: 99999999999}],
                  conditions: [{type: Ready, status: "True", reason: Up, message: Up, lastTransitionTime: "%s"}]}
                """, name, name.hashCode(), status, Samples.NOW);
    }

    /// A bound PersistentVolume of the volume `demo`, and its claim `shop/data`.
    protected final PersistentVolume boundVolume() {
        PersistentVolumeClaim claim = create(PersistentVolumeClaim.class, """
                metadata: {name: data, namespace: shop}
                spec: {volumeName: pv, resources: {requests: {storage: 1Gi}}}
                status: {phase: Bound, capacity: {storage: 1Gi}}
                """);

        PersistentVolume bound =
                create(PersistentVolume.class, """
                metadata: {name: pv}
                spec:
                  capacity: {storage: 1Gi}
                  persistentVolumeReclaimPolicy: Delete
                  csi: {driver: csi.keelson.io, volumeHandle: demo/id}
                  claimRef: {namespace: shop, name: data, uid: "%s"}
                status: {phase: Bound}
                """, claim.getMetadata().getUid());
        await(() -> claims.volumeBehind("shop/data").isPresent());
        return bound;
    }

    /// The VolumeAttachment of [#boundVolume] to the node `a`.
    protected final VolumeAttachment attachment(boolean attached) {
        return create(VolumeAttachment.class, """
                metadata: {name: csi-1}
                spec: {attacher: csi.keelson.io, nodeName: a, source: {persistentVolumeName: pv}}
                status: {attached: %s}
                """, attached);
    }

    /// The volume `demo`, whose ID is `id`, with a replica on each of `a`, `b` and `c`.
    protected static Volume demo() {
        Volume volume = Samples.volume(Samples.authority("id", 1, "a", "b", "c"), false);
        volume.getMetadata().setFinalizers(List.of(Names.FINALIZER));
        return volume;
    }

    protected final <T extends HasMetadata> T read(T object) {
        return client.resource(object).require();
    }

    protected final boolean isGone(HasMetadata object) {
        return client.resource(object).get() == null;
    }

    protected final void patch(HasMetadata object, String json) {
        client.resource(object).patch(PatchContext.of(PatchType.JSON_MERGE), json);
    }

    protected final List<String> requests() {
        return mock.requests;
    }

    protected final void setFailing(boolean failing) {
        mock.failing = failing;
    }

    /// The clock stands still meanwhile, so only events can bring the condition about.
    protected static void await(BooleanSupplier condition) {
        long end = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            assertThat(end - System.nanoTime()).as("the time left to wait").isPositive();
            LockSupport.parkNanos(2_000_000);
        }
    }

    protected final void awaitIdle() {
        await(() -> passes.get() == 0);
    }

    protected final void runFor(int seconds) {
        awaitIdle();
        for (int second = 0; second < seconds; second++) {
            clock.advance(SECOND);
            awaitIdle();
        }
    }

    protected final void runUntil(BooleanSupplier condition) {
        await(() -> {
            runFor(1);
            return condition.getAsBoolean();
        });
    }
}
