package io.keelson.agent.cluster;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.agent.replication.SessionReport;
import io.keelson.authority.AttachmentReport;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.Testimony;
import io.keelson.crds.Volume;
import io.keelson.crds.client.Api;
import java.io.IOException;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/// This agent's link to the API server. No method waits for it, so the node runs just as well while it is away.
public final class Cluster implements AutoCloseable {
    private static final String BY_ID = "id";

    private final KubernetesClient client = Api.connect();
    private final SharedIndexInformer<Volume> volumes = Api.informer(client.resources(Volume.class));
    private final Orders orders;
    private final NodePublisher node;
    private final ReplicaPublisher replicas;
    private final SessionPublisher sessions;
    private final Revocations revocations;

    public Cluster(NodeDescription self, Orders orders) throws IOException {

        this.orders = orders;
        node = new NodePublisher(client, self, orders);
        replicas =
                new ReplicaPublisher(client, self.name(), orders, new Transitions(InstantSource.system(), this::epoch));
        sessions = new SessionPublisher(client, self.name(), orders, this::volumeName);
        revocations = new Revocations(client, orders, node::keyChanged);
        volumes.addIndexers(Map.of(BY_ID, volume -> volume.id().stream().toList()));
        Api.listen(
                volumes,
                (_, volume) -> volume.authority().ifPresent(authority -> orders.apply(authority, volume.callsRoll())),
                _ -> tellListed());
        var flushes = new Flushes(self.name(), orders, node::flushed);
        Api.listen(
                volumes,
                (_, volume) -> volume.lineage().flatMap(_ -> volume.authority()).ifPresent(flushes::authoritySeen),
                _ -> {});
    }

    /// Reports may be given before this; orders come only after it.
    public void start() {
        for (var informer : List.of(revocations.informer(), node.informer(), sessions.informer())) {
            informer.start();
        }
        // An order to delete a store is weighed against the authorities, so those come first.
        var _ = volumes.start().thenRun(() -> {
            tellListed();
            replicas.informer().start();
        });
        node.start();
    }

    public void replicaChanged(ReplicaReport report, Optional<String> storePath) {
        replicas.reportChanged(report, storePath.orElse(null));
    }

    public void sessionChanged(SessionReport report, long nowNanos) {
        sessions.reportChanged(report, nowNanos);
    }

    public void attachmentChanged(AttachmentReport report) {
        node.attachmentChanged(report);
    }

    public void testimonyChanged(String volumeId, Optional<Testimony> testimony) {
        node.testimonyChanged(volumeId, testimony);
    }

    public void socketOpened(String attachmentId, String uri) {
        node.socketChanged(attachmentId, uri, null);
    }

    public void socketFailed(String attachmentId, String error) {
        node.socketChanged(attachmentId, null, error);
    }

    public void peersUnreachable(List<String> peers) {
        node.peersUnreachable(peers);
    }

    public void detached(String attachmentId) {
        node.detached(attachmentId);
    }

    private void tellListed() {
        orders.listed(volumes.getStore().list().stream()
                .flatMap(volume -> volume.id().stream())
                .collect(Collectors.toSet()));
    }

    private long epoch(String volumeId) {
        return volumes.getIndexer().byIndex(BY_ID, volumeId).stream()
                .mapToLong(volume -> volume.getStatus().epoch())
                .max()
                .orElse(0);
    }

    private Optional<String> volumeName(String volumeId) {
        if (!volumes.hasSynced()) {
            throw new IllegalStateException("the volumes have not been listed yet");
        }
        return volumes.getIndexer().byIndex(BY_ID, volumeId).stream()
                .map(volume -> volume.getMetadata().getName())
                .findFirst();
    }

    @Override
    public void close() {
        node.close();
        replicas.close();
        sessions.close();
        revocations.close();
        client.close();
    }
}
