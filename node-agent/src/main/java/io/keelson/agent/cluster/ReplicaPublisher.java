package io.keelson.agent.cluster;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.authority.ReplicaReport;
import io.keelson.crds.Names;
import io.keelson.crds.Replica;
import io.keelson.crds.StoreReport;
import io.keelson.kube.Api;
import io.keelson.kube.Informer;
import io.keelson.kube.OwnWrites;
import io.keelson.kube.WorkQueue;
import io.keelson.kube.objects.Times;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/// Keeps the status of this node's Replicas equal to what the node reports, and carries out the deletion orders in
/// them.
final class ReplicaPublisher implements AutoCloseable {
    final Informer<Replica> informer;
    private final KubernetesClient client;
    private final Orders orders;
    private final Transitions transitions;
    private final Map<Key, Facts> facts = new ConcurrentHashMap<>();
    private final OwnWrites ownWrites = new OwnWrites(Times.MONOTONIC);
    private final WorkQueue<String> reports = new WorkQueue<>("publish the state of a replica", 8, this::publish);

    /// Apart from the reports, so that a slow deletion never delays a failover.
    private final WorkQueue<String> deletions = new WorkQueue<>("delete a store", 2, this::delete);

    /// An identity is unique only within its volume.
    private record Key(String volumeId, String replica) {
        static Key of(Replica replica) {
            return new Key(replica.getSpec().volumeId(), nameOf(replica));
        }
    }

    private record Facts(ReplicaReport report, @Nullable String path) {}

    ReplicaPublisher(KubernetesClient client, String node, Orders orders, Transitions transitions) {
        this.client = client;
        this.orders = orders;
        this.transitions = transitions;
        informer = Informer.of(client.resources(Replica.class).withLabel(Names.NODE_LABEL, Names.nodeLabel(node)));
        informer.listen((_, replica) -> objectChanged(replica), this::objectDeleted);
    }

    void reportChanged(ReplicaReport report, @Nullable String path) {
        facts.put(new Key(report.volumeId(), report.replica()), new Facts(report, path));
        reports.changed(report.replica());
    }

    private void objectChanged(Replica replica) {
        (replica.deletionOrdered() ? deletions : reports).changed(nameOf(replica));
    }

    /// The facts of a store that is still here are kept, since its object may be made again.
    private void objectDeleted(Replica replica) {
        if (replica.deletionOrdered()) {
            facts.remove(Key.of(replica));
        }
    }

    /// The watch may be behind, but then it has an event to come, which leads here again.
    private void publish(String name) {
        Replica replica = informer.get(name).orElse(null);
        Facts wanted = replica == null ? null : facts.get(Key.of(replica));
        if (replica == null || ownWrites.hasReplaced(replica) || wanted == null || replica.deletionOrdered()) {
            return;
        }
        Replica.Status status = replica.statusOrEmpty();
        StoreReport report = StoreReport.of(wanted.report());
        if (report.equals(status.report()) && Objects.equals(wanted.path(), status.path())) {
            return;
        }
        Optional<Duration> delay = transitions.delay(wanted.report(), replica.report());
        if (delay.isPresent()) {
            CompletableFuture.delayedExecutor(delay.get().toNanos(), TimeUnit.NANOSECONDS, Runnable::run)
                    .execute(() -> reports.changed(name));
            return;
        }
        var fields = new HashMap<String, @Nullable Object>();
        fields.put("report", report);
        fields.put("path", wanted.path());
        ownWrites.note(replica, Api.mergeStatus(client, replica, fields));
    }

    /// The order is read again from the API server itself, since a watch may show one that is no longer there.
    private void delete(String name) {
        Replica replica = client.resources(Replica.class).withName(name).get();
        if (replica != null
                && replica.deletionOrdered()
                && !replica.statusOrEmpty().storeDeleted()) {
            orders.destroy(replica.getSpec().volumeId(), name).join();
            Api.mergeStatusIfUnchanged(client, replica, Map.of("storeDeleted", true));
        }
    }

    @Override
    public void close() {
        reports.close();
        deletions.close();
    }
}
