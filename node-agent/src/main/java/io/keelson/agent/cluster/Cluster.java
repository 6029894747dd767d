package io.keelson.agent.cluster;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.agent.device.DeviceFault;
import io.keelson.authority.AttachmentReport;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.ReplicaReport;
import io.keelson.crds.Volume;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.resync.SessionReport;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Times;
import java.io.IOException;
import java.time.Duration;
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

    private final RotEvents rotEvents;
    private final Scrubber scrubber;

    /// @param scrubInterval zero if nothing is scrubbed by the clock
    public Cluster(NodeDescription self, Orders orders, Duration scrubInterval) throws IOException {

        this.orders = orders;
        node = new NodePublisher(client, self, orders);
        replicas = new ReplicaPublisher(client, self.name(), orders, new Transitions(Times.MONOTONIC, this::epoch));
        sessions = new SessionPublisher(client, self.name(), orders, this::volumeName);
        revocations = new Revocations(client, orders, node::keyChanged);
        rotEvents = new RotEvents(client, self.name(), this::volume);
        scrubber = new Scrubber(
                client,
                self.name(),
                Optional.of(scrubInterval).filter(Duration::isPositive),
                orders,
                volumes.getStore()::list,
                rotEvents);
        volumes.addIndexers(Map.of(BY_ID, volume -> volume.id().stream().toList()));
        Api.listen(
                volumes,
                (before, volume) -> {
                    // A list after a loss of etcd shows another volume of the same name as a change.
                    if (before != null
                            && before.id().isPresent()
                            && !before.id().equals(volume.id())) {
                        tellListed();
                    }
                    volume.authority().ifPresent(authority -> orders.apply(authority, volume.callsRoll()));
                    scrubber.volumeChanged(volume);
                },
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
        Invitations.informer(client, orders).start();
        node.start();
        scrubber.start();
    }

    public void replicaChanged(ReplicaReport report, Optional<String> storePath) {
        replicas.reportChanged(report, storePath.orElse(null));
    }

    public void sessionChanged(SessionReport report, long nowNanos) {
        sessions.reportChanged(report, nowNanos);
    }

    public void rotFound(RotFinding finding) {
        rotEvents.found(finding);
        if (finding.kind() == RotFinding.Kind.BLOCKS_REPAIRED) {
            scrubber.rotRepaired(finding.volumeId());
        }
    }

    public void attachmentChanged(AttachmentReport report) {
        node.attachmentChanged(report);
    }

    public void heldVolumeChanged(String volumeId, Optional<HeldVolumeReport> report) {
        node.heldVolumeChanged(volumeId, report);
    }

    public void socketOpened(String attachmentId, String uri) {
        node.socketChanged(attachmentId, uri, null);
    }

    public void socketFailed(String attachmentId, String error) {
        node.socketChanged(attachmentId, null, error);
    }

    /// @param faults all that there are, by attachment ID
    public void devicesFailed(Map<String, DeviceFault> faults) {
        node.devicesFailed(faults);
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
        return volume(volumeId).map(volume -> volume.getMetadata().getName());
    }

    private Optional<Volume> volume(String volumeId) {
        if (!volumes.hasSynced()) {
            throw new IllegalStateException("the volumes have not been listed yet");
        }
        return volumes.getIndexer().byIndex(BY_ID, volumeId).stream().findFirst();
    }

    @Override
    public void close() {
        node.close();
        replicas.close();
        sessions.close();
        scrubber.close();
        rotEvents.close();
        revocations.close();
        client.close();
    }
}
