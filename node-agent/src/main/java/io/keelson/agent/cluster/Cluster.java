package io.keelson.agent.cluster;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.agent.transfer.Grant;
import io.keelson.agent.trust.Trust;
import io.keelson.authority.ReplicaReport;
import io.keelson.crds.Transfer;
import io.keelson.crds.Volume;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.resync.SessionReport;
import io.keelson.kube.Api;
import io.keelson.kube.Informer;
import io.keelson.kube.objects.Times;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// This agent's link to the API server. No method waits for it, so the node runs just as well while it is away.
public final class Cluster implements AutoCloseable {
    private final KubernetesClient client = Api.connect();
    private final Informer<Volume> volumes = Informer.of(client.resources(Volume.class));
    private final Informer.Index<Volume> volumesById = volumes.index(Volume::id);
    private final Orders orders;
    private final NodePublisher node;
    private final ReplicaPublisher replicas;
    private final SessionPublisher sessions;
    private final Revocations revocations;
    private final RotEvents rotEvents;
    private final Scrubber scrubber;

    /// @param scrubInterval zero if nothing is scrubbed by the clock
    public Cluster(NodeDescription self, Orders orders, Trust trust, Duration scrubInterval) throws IOException {
        this.orders = orders;
        node = new NodePublisher(client, self, trust);
        replicas = new ReplicaPublisher(client, self.name(), orders, new Transitions(Times.MONOTONIC, this::epoch));
        sessions = new SessionPublisher(client, self.name(), orders, this::volume);
        revocations = new Revocations(client, trust, node::keyChanged);
        rotEvents = new RotEvents(client, self.name(), this::volume);
        Optional<Duration> interval = Optional.of(scrubInterval).filter(Duration::isPositive);
        scrubber = new Scrubber(client, self.name(), interval, orders, volumes::list, rotEvents);
        volumes.listen(this::volumeChanged, _ -> reportListed());
        var flushes = new Flushes(self.name(), orders, node::flushed);
        volumes.listen(
                (_, volume) -> volume.lineage().flatMap(_ -> volume.authority()).ifPresent(flushes::authoritySeen),
                _ -> {});
    }

    /// Reports may be given before this; orders come only after it.
    public void start() {
        var _ = Informer.startAll(revocations.informer, node.informer, sessions.informer);
        // An order to delete a store is weighed against the authorities, so those come first.
        var _ = volumes.start().thenRun(() -> {
            reportListed();
            var _ = replicas.informer.start();
        });
        Informer<Transfer> transfers = Informer.of(client.resources(Transfer.class));
        transfers.listen((_, transfer) -> transferChanged(transfer), this::transferDeleted);
        var _ = transfers.start();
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

    /// Takes what belongs in this node's StorageNode.
    public NodePublisher node() {
        return node;
    }

    private void volumeChanged(@Nullable Volume before, Volume volume) {
        // A list after a loss of etcd shows another volume of the same name as a change.
        if (before != null && before.id().isPresent() && !before.id().equals(volume.id())) {
            reportListed();
        }
        volume.authority().ifPresent(authority -> orders.apply(authority, volume.underSurvey()));
        scrubber.volumeChanged(volume);
    }

    private void transferChanged(Transfer transfer) {
        if (transfer.isMarkedForDeletion()) {
            transferDeleted(transfer);
            return;
        }
        String name = nameOf(transfer);
        Transfer.Grant grant = transfer.grant();
        orders.grant(new Grant(
                name, grant.key(), grant.volume(), grant.volumeId(), grant.replica(), grant.includeUncommitted()));
    }

    private void transferDeleted(Transfer transfer) {
        orders.revoke(nameOf(transfer));
    }

    private void reportListed() {
        orders.listed(
                volumes.list().stream().flatMap(volume -> volume.id().stream()).collect(Collectors.toSet()));
    }

    private long epoch(String volumeId) {
        return volumesById.get(volumeId).stream()
                .mapToLong(volume -> volume.getStatus().epoch())
                .max()
                .orElse(0);
    }

    private Optional<Volume> volume(String volumeId) {
        if (!volumes.shared().hasSynced()) {
            throw new IllegalStateException("the volumes have not been listed yet");
        }
        return volumesById.get(volumeId).stream().findFirst();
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
