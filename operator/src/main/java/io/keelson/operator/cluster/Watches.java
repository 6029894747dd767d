package io.keelson.operator.cluster;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.crds.Replica;
import io.keelson.crds.Session;
import io.keelson.crds.Snapshot;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Transfer;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/// The one watch of each kind that a failover needs.
public record Watches(
        SharedIndexInformer<Volume> volumes,
        SharedIndexInformer<Replica> replicas,
        SharedIndexInformer<Snapshot> snapshots,
        SharedIndexInformer<Session> sessions,
        SharedIndexInformer<Transfer> transfers,
        SharedIndexInformer<StorageNode> storageNodes,
        SharedIndexInformer<Node> hosts) {

    /// Returns once everything has been listed: an empty view would look like a cluster that has lost its nodes.
    public static Watches start(KubernetesClient client) {
        var all = new Watches(
                Api.informer(client.resources(Volume.class)),
                Api.informer(client.resources(Replica.class)),
                Api.informer(client.resources(Snapshot.class)),
                Api.informer(client.resources(Session.class)),
                Api.informer(client.resources(Transfer.class)),
                Api.informer(client.resources(StorageNode.class)),
                Api.informer(client.nodes()));
        awaitLists(all.volumes, all.replicas, all.snapshots, all.sessions, all.transfers, all.storageNodes, all.hosts);
        return all;
    }

    /// Starts the informers, and waits until each has listed its objects.
    public static void awaitLists(SharedIndexInformer<?>... informers) {
        Stream.of(informers)
                .map(informer -> informer.start().toCompletableFuture())
                .toList()
                .forEach(CompletableFuture::join);
    }
}
