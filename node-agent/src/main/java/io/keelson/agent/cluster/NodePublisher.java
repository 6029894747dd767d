package io.keelson.agent.cluster;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.agent.device.DeviceFault;
import io.keelson.agent.disks.KnownDisk;
import io.keelson.agent.transport.Peer;
import io.keelson.agent.trust.Trust;
import io.keelson.authority.AttachmentReport;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.crds.Condition;
import io.keelson.crds.DeviceFailure;
import io.keelson.crds.HeldVolume;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Words;
import io.keelson.kube.Api;
import io.keelson.kube.Heartbeats;
import io.keelson.kube.Informer;
import io.keelson.kube.OwnWrites;
import io.keelson.kube.WorkQueue;
import io.keelson.kube.objects.KeyRecord;
import io.keelson.kube.objects.Sizes;
import io.keelson.kube.objects.Times;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Keeps this agent's StorageNode true and its Lease renewed, and passes on what the other StorageNodes say.
public final class NodePublisher implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(NodePublisher.class);

    /// Each write carries all attachments, and every agent reads it. So the longer the list, the more changes gather
    /// before the next, and the cost of a change does not grow with the list.
    private static final Duration PAUSE_PER_ATTACHMENT = Duration.ofMillis(4);

    /// Well under the time for which an election waits to hear of an attachment.
    private static final Duration MAX_PAUSE = Duration.ofMillis(400);

    final Informer<StorageNode> informer;
    private final KubernetesClient client;
    private final String name;
    private final NodeDescription self;
    private final DiskSpace space = new DiskSpace();
    private final Checkups checkups;
    private final Trust trust;
    private final Map<String, AttachmentReport> reports = new ConcurrentHashMap<>();
    private final Map<String, HeldVolumeReport> heldVolumes = new ConcurrentHashMap<>();
    private final Map<String, Socket> sockets = new ConcurrentHashMap<>();
    private final Map<String, Long> flushes = new ConcurrentHashMap<>();
    private final OwnWrites ownWrites = new OwnWrites(Times.MONOTONIC);
    private final WorkQueue<Task> outbox = new WorkQueue<>("publish this node", Task.values().length, this::perform);
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("heartbeat").daemon().factory());

    private volatile StorageNode.Spec spec;
    private volatile List<String> unreachablePeers = List.of();
    private volatile Map<String, DeviceFault> faults = Map.of();
    private volatile boolean recalled;

    /// Each runs by itself, so that a slow one does not make the node look dead.
    private enum Task {
        PUBLISH,
        RENEW_LEASE,
        MEASURE_DISKS
    }

    private record Socket(@Nullable String uri, @Nullable String error) {}

    NodePublisher(KubernetesClient client, NodeDescription self, Trust trust) {
        this.client = client;
        this.name = self.name();
        this.spec = self.spec();
        this.self = self;
        this.checkups = new Checkups(self.kubeletDirectory(), () -> outbox.changed(Task.PUBLISH));
        this.trust = trust;
        informer = Informer.of(client.resources(StorageNode.class));
        informer.listen(this::nodeChanged, _ -> outbox.changed(Task.PUBLISH));
    }

    void start() {
        outbox.changed(Task.PUBLISH);
        Runnable heartbeat = () -> {
            outbox.changed(Task.RENEW_LEASE);
            outbox.changed(Task.MEASURE_DISKS);
        };
        var _ = timer.scheduleWithFixedDelay(heartbeat, 0, StorageNode.HEARTBEAT.toMillis(), TimeUnit.MILLISECONDS);
    }

    public void attachmentChanged(AttachmentReport report) {
        reports.put(report.volumeId(), report);
        outbox.changed(Task.PUBLISH);
    }

    /// Takes the URI of a socket that listens, or else why it does not.
    public void socketChanged(String attachmentId, @Nullable String uri, @Nullable String error) {
        sockets.put(attachmentId, new Socket(uri, error));
        outbox.changed(Task.PUBLISH);
    }

    /// @param snapshot the highest that the attachment has flushed for
    void flushed(String attachmentId, long snapshot) {
        flushes.merge(attachmentId, snapshot, Math::max);
        outbox.changed(Task.PUBLISH);
    }

    /// @param byAttachment all the faults that there are
    public void devicesFailed(Map<String, DeviceFault> byAttachment) {
        if (!byAttachment.equals(faults)) {
            faults = byAttachment;
            outbox.changed(Task.PUBLISH);
        }
    }

    public void heldVolumeChanged(String volumeId, Optional<HeldVolumeReport> report) {
        heldVolumes.compute(volumeId, (_, _) -> report.orElse(null));
        outbox.changed(Task.PUBLISH);
    }

    void keyChanged(String fingerprint) {
        StorageNode.Spec old = spec;
        spec = new StorageNode.Spec(old.address(), old.port(), fingerprint, old.zone(), old.versions());
        outbox.changed(Task.PUBLISH);
    }

    public void peersUnreachable(List<String> peers) {
        unreachablePeers = peers;
        outbox.changed(Task.PUBLISH);
    }

    public void detached(String attachmentId) {
        reports.values().removeIf(report -> report.attachmentId().equals(attachmentId));
        sockets.remove(attachmentId);
        flushes.remove(attachmentId);
        outbox.changed(Task.PUBLISH);
    }

    private void nodeChanged(@Nullable StorageNode before, StorageNode node) {
        String peer = nameOf(node);
        StorageNode.Spec where = node.getSpec().agentsPart();
        if (peer.equals(name)) {
            ownNodeChanged(before, node);
        } else if (!KeyRecord.isFingerprint(where.fingerprint())) {
            LOG.atWarn()
                    .addKeyValue("peer", peer)
                    .log("Ignoring a StorageNode: its fingerprint is not sha256: and 64 hex digits");
        } else if (before == null || !before.getSpec().agentsPart().equals(where)) {
            try {
                var address = new InetSocketAddress(InetAddress.ofLiteral(where.address()), where.port());
                trust.peerChanged(peer, new Peer(address, where.fingerprint()));
            } catch (IllegalArgumentException failure) {
                LOG.atWarn().addKeyValue("peer", peer).log("Ignoring a StorageNode: {}", failure.getMessage());
            }
        }
    }

    /// Another writer's spec is put right at the next heartbeat, so that two agents with one name do not fight at
    /// full speed.
    private void ownNodeChanged(@Nullable StorageNode before, StorageNode node) {
        if (before == null || spec.equals(node.getSpec().agentsPart())) {
            outbox.changed(Task.PUBLISH);
        } else if (spec.equals(before.getSpec().agentsPart())) {
            LOG.warn(
                    "Someone else has changed StorageNode {}. If that is a second agent, give each its own --node.",
                    name);
        }
    }

    private void perform(Task task) {
        switch (task) {
            case PUBLISH -> publish();
            case RENEW_LEASE -> Heartbeats.renew(client, name);
            case MEASURE_DISKS -> {
                space.update(self.disks().reports());
                outbox.changed(Task.PUBLISH);
            }
        }
    }

    private void publish() {
        StorageNode node = informer.get(name)
                .orElseGet(() -> client.resource(StorageNode.of(name, spec)).create());
        if (!spec.equals(node.getSpec().agentsPart())) {
            Api.mergeSpec(client, node, spec);
        }
        recallDisks(node);
        List<StorageNode.Disk> disks = space.disks();
        long freeBytes = StorageNode.Disk.oneForEachFilesystem(disks).stream()
                .mapToLong(StorageNode.Disk::freeBytes)
                .sum();
        List<StorageNode.Attachment> attachments = reports.values().stream()
                .sorted(Comparator.comparing(AttachmentReport::volumeId))
                .map(this::describe)
                .toList();
        var wanted = new StorageNode.Status(
                disks,
                Sizes.format(freeBytes),
                self.deviceDriver(),
                attachments,
                unreachablePeers,
                HeldVolume.of(heldVolumes.values()),
                conditions(node.statusOrEmpty().conditions()),
                checkups.latest(node, informer::list));
        if (!ownWrites.hasReplaced(node) && !wanted.equals(node.statusOrEmpty().agentsPart())) {
            ownWrites.note(node, Api.mergeStatus(client, node, wanted));
            LockSupport.parkNanos(Math.min(MAX_PAUSE.toNanos(), PAUSE_PER_ATTACHMENT.toNanos() * attachments.size()));
        }
    }

    /// What an earlier run published is how a missing mount is known, so it is read before it is overwritten.
    private void recallDisks(StorageNode node) {
        if (!recalled) {
            List<KnownDisk> published = node.statusOrEmpty().disks().stream()
                    .map(disk -> new KnownDisk(disk.path(), disk.id(), disk.location()))
                    .toList();
            self.disks().recall(published);
            space.update(self.disks().reports());
            recalled = true;
        }
    }

    private List<Condition> conditions(List<Condition> earlier) {
        var ready = Condition.of(Condition.READY, true, "Running", "The agent is running.", Instant.now());
        return Stream.concat(Stream.of(ready), space.conditions(Instant.now()).stream())
                .map(condition -> condition.following(earlier))
                .toList();
    }

    private StorageNode.Attachment describe(AttachmentReport report) {
        String id = report.attachmentId();
        Socket socket = sockets.getOrDefault(id, new Socket(null, null));
        DeviceFault fault = faults.get(id);
        DeviceFailure failure = fault == null
                ? null
                : new DeviceFailure(Words.camelCase(fault.kind()), fault.kind().explanation(), fault.pods());
        return StorageNode.Attachment.of(report, socket.uri(), socket.error(), flushes.getOrDefault(id, 0L), failure);
    }

    @Override
    public void close() {
        timer.shutdownNow();
        outbox.close();
    }
}
