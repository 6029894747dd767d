package io.keelson.engine.simulation.cluster;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.authority.AttachmentReport;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.ReplicaReport;
import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.node.Node;
import io.keelson.engine.node.NodeListener;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.simulation.fake.Endpoint;
import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.fake.MountedDisk;
import io.keelson.engine.store.disk.DiskLimits;
import io.netty.buffer.ByteBuf;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/// One lifetime of an agent process: the shipped [Node], between its machine, its clients and the API server.
public final class AgentProcess implements NodeListener {
    private static final String DIRECTORY = "data";
    private static final DiskLimits LIMITS =
            new DiskLimits(1L << 40, 32 * BLOCK_BYTES, 4 * BLOCK_BYTES, 48 * BLOCK_BYTES);

    private final SimulatedCluster cluster;
    private final String diskId;
    private final String name;
    private final FakeLoop loop;
    private final MountedDisk disk;
    private final Endpoint endpoint;
    private final Feed inbound;
    private final Feed outbound;
    private final Node node;
    private final Map<String, Client> clients = new LinkedHashMap<>();
    private final Map<String, Runnable> facts = new LinkedHashMap<>();
    private boolean closing;
    private boolean plugged;
    private boolean diskInUse;

    AgentProcess(SimulatedCluster cluster, Machine machine, String diskId) {
        this.cluster = cluster;
        this.diskId = diskId;
        name = machine.name();
        loop = cluster.newProcess();
        disk = machine.disk().mount(loop);
        endpoint = cluster.network().join(name, loop);
        BooleanSupplier inTouch = () -> loop.alive() && !loop.frozen() && !closing && machine.reachesApi();
        inbound = cluster.api().feed(inTouch);
        outbound = cluster.api().feed(inTouch);
        node = new Node(
                name, loop, endpoint, List.of(DIRECTORY), cluster.shape().node(), this);
        endpoint.listen(node.links());
        endpoint.observeUnreachable(this::peersUnreachable);
        peersUnreachable(List.of());
        state("report", () -> cluster.api().report(name, Optional.empty()));
        node.start();
    }

    /// Gives the node its disk, as soon as it has let go of it, or takes that away.
    void setPlugged(boolean present) {
        loop.post(0, () -> {
            plugged = present;
            if (present) {
                adoptDisk();
            } else if (!closing) {
                disk.noteUnplugged();
                node.disks().away(DIRECTORY, diskId, "the mount is missing");
            }
        });
    }

    /// What the watch of a data directory does every few seconds.
    void lookAtDisk() {
        loop.post(0, () -> node.disks().look(DIRECTORY, LIMITS));
    }

    private void adoptDisk() {
        if (plugged && !diskInUse && !closing) {
            diskInUse = true;
            node.disks().arrived(DIRECTORY, diskId, disk, LIMITS, () -> {
                diskInUse = false;
                adoptDisk();
            });
        }
    }

    public FakeLoop loop() {
        return loop;
    }

    public Endpoint endpoint() {
        return endpoint;
    }

    public MountedDisk disk() {
        return disk;
    }

    /// The clients of the attachments that this process takes to be current.
    public Collection<Client> clients() {
        return clients.values();
    }

    /// Sends the node an order from the API server.
    public void deliver(Consumer<Node> order) {
        inbound.add(() -> order.accept(node));
    }

    /// Hands the node a frame, as if `sender` had sent it.
    public void receive(String sender, ByteBuf frame) {
        node.links().received(sender, frame);
    }

    void restate() {
        facts.values().forEach(outbound::add);
    }

    private void state(String subject, Runnable write) {
        facts.put(subject, write);
        outbound.add(write);
    }

    private void peersUnreachable(List<String> peers) {
        state("peers", () -> cluster.api().report(name, peers));
    }

    void close(Runnable closed) {
        closing = true;
        node.close(closed);
    }

    @Override
    public void replicaChanged(ReplicaReport report) {
        if (cluster.copy().owns(report.volumeId())) {
            outbound.add(() -> cluster.copy().report(report));
            return;
        }
        if (ownsObjectOf(report)) {
            cluster.watchers().replicaReported(name, report);
        }
        state(report.replica(), () -> {
            if (ownsObjectOf(report)) {
                cluster.api().report(name, report);
            }
        });
    }

    /// An agent can write only the Replicas of its own node, and a stray has none.
    private boolean ownsObjectOf(ReplicaReport report) {
        return cluster.machineOf(report.replica()).name().equals(name);
    }

    @Override
    public void attachmentChanged(AttachmentReport report) {
        if (cluster.copy().owns(report.volumeId())) {
            outbound.add(() -> cluster.copy().report(report));
            return;
        }
        cluster.trace().note(name, report);
        state("attachment", () -> cluster.api().report(report));
    }

    @Override
    public void heldVolumeChanged(String volumeId, Optional<HeldVolumeReport> report) {
        cluster.trace().note(name, report);
        if (!cluster.copy().owns(volumeId)) {
            state("report", () -> cluster.api().report(name, report));
        }
    }

    @Override
    public void sessionChanged(SessionReport report) {
        if (!cluster.copy().owns(report.volumeId())) {
            cluster.watchers().sessionReported(name, report);
        }
    }

    @Override
    public void rotFound(RotFinding finding) {
        cluster.trace().note(name, finding);
        if (!cluster.copy().owns(finding.volumeId())) {
            cluster.watchers().rotFound(finding);
        }
    }

    @Override
    public void attached(String volumeId, String attachmentId, BlockDevice device) {
        if (cluster.copy().owns(volumeId)) {
            loop.soon(() -> cluster.copy().attached(device));
            return;
        }
        cluster.trace().note(name, "attached " + attachmentId);
        clients.put(
                attachmentId,
                new Client(cluster, name, loop, device, cluster.api().attachmentNumber(attachmentId)));
    }

    @Override
    public void detached(String volumeId, String attachmentId) {
        if (cluster.copy().owns(volumeId)) {
            return;
        }
        cluster.trace().note(name, "detached " + attachmentId);
        Client client = clients.remove(attachmentId);
        client.detach();
        Violation.unless(client.outstanding() == 0, "%s detached, and still holds requests", name);
    }
}
