package io.keelson.agent.cluster;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.agent.transfer.Grant;
import io.keelson.agent.trust.Trust;
import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.ReplicaReport;
import io.keelson.crds.Transfer;
import io.keelson.crds.Volume;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.resync.SessionReport;
import io.keelson.kube.Api;
import io.keelson.kube.Informer;
import io.keelson.kube.WorkQueue;
import io.keelson.kube.objects.KeyRecord;
import io.keelson.kube.objects.Times;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// This agent's link to the API server. No method waits for it, so the node runs just as well while it is away.
public final class Cluster implements AutoCloseable {
    private final KubernetesClient client = Api.connect();
    private final Informer<Volume> volumes = Informer.of(client.resources(Volume.class));
    private final Informer.Index<Volume> volumesById = volumes.index(Volume::id);
    private final Informer<ConfigMap> keys = Informer.of(client.configMaps().withName(KeyRecord.NAME));
    private final Orders orders;
    private final NodePublisher node;
    private final ReplicaPublisher replicas;
    private final SessionPublisher sessions;
    private final WorkQueue<String> revocations;
    private final RotEvents rotEvents;
    private final Scrubber scrubber;
    /// By volume ID, while a snapshot waits.
    private final Map<String, Flush> flushesBegun = new ConcurrentHashMap<>();

    private record Flush(String attachmentId, long snapshot) {}

    /// @param scrubInterval zero if nothing is scrubbed by the clock
    public Cluster(NodeDescription self, Orders orders, Trust trust, Duration scrubInterval) throws IOException {
        this.orders = orders;
        node = new NodePublisher(client, self, trust);
        replicas = new ReplicaPublisher(client, self.name(), orders, new Transitions(Times.MONOTONIC, this::epoch));
        sessions = new SessionPublisher(client, self.name(), orders, this::volume);
        revocations = new WorkQueue<>("replace this node's revoked key", 1, _ -> passOnRevoked(trust));
        keys.listen((_, _) -> revocations.changed(KeyRecord.NAME), _ -> {});
        rotEvents = new RotEvents(client, self.name(), this::volume);
        Optional<Duration> interval = Optional.of(scrubInterval).filter(Duration::isPositive);
        scrubber = new Scrubber(client, self.name(), interval, orders, volumes::list, rotEvents);
        volumes.listen(this::volumeChanged, _ -> reportListed());
        Consumer<Authority> flush = authority -> flushForSnapshot(self.name(), authority);
        volumes.listen(
                (_, volume) -> volume.lineage().flatMap(_ -> volume.authority()).ifPresent(flush), _ -> {});
    }

    /// Reports may be given before this; orders come only after it.
    public void start() {
        var _ = Informer.startAll(keys, node.informer, sessions.informer);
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

    /// Has the filesystem of a volume that is attached here written out before each of its snapshots. Nothing is frozen
    /// for that, so nothing can be left frozen.
    private void flushForSnapshot(String here, Authority authority) {
        Authority.Attachment attachment = authority.attachment();
        List<Lineage.Snapshot> waiting = authority.lineage().in(Lineage.State.FLUSHING);
        if (attachment == null || !attachment.node().equals(here) || waiting.isEmpty()) {
            flushesBegun.remove(authority.volumeId());
            return;
        }
        var flush = new Flush(attachment.id(), waiting.getLast().number());
        if (!flush.equals(flushesBegun.put(authority.volumeId(), flush))) {
            var _ = orders.flush(flush.attachmentId).thenRun(() -> node.flushed(flush.attachmentId, flush.snapshot));
        }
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

    /// This node gets a new fingerprint if its own key is among those that the operator has revoked.
    private void passOnRevoked(Trust trust) {
        for (ConfigMap record : keys.list()) {
            node.keyChanged(trust.revoke(KeyRecord.of(record).revoked()));
        }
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
