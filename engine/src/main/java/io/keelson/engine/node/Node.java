package io.keelson.engine.node;

import io.keelson.authority.Authority;
import io.keelson.authority.ReplicaReport;
import io.keelson.engine.client.AttachedDevice;
import io.keelson.engine.client.NodeCounters;
import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Network;
import io.keelson.engine.host.Turns;
import io.keelson.engine.replication.ClientActivity;
import io.keelson.engine.replication.NodeServices;
import io.keelson.engine.replication.RebuildQueue;
import io.keelson.engine.replication.Replica;
import io.keelson.engine.replication.RotFinding;
import io.keelson.engine.replication.RotServices;
import io.keelson.engine.replication.ScrubProgress;
import io.keelson.engine.replication.SessionReport;
import io.keelson.engine.replication.SnapshotReads;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.FrameReader;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Refusal;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The data path of one agent. It is made and called on the loop alone.
public final class Node implements Network.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Node.class);

    private final Network network;
    private final NodeSettings settings;
    private final NodeListener listener;
    private final NodeServices services;
    private final Links links;
    private final NodeDisks disks;
    private final Deletions deletions;
    private final Testimonies testimonies;
    private final NodeCounters counters = new NodeCounters();
    private final Map<String, HostedVolume> volumes = new LinkedHashMap<>();

    /// Calls that wait for the disks to be read: a store may know a later authority than the one that they bring.
    private @Nullable List<Runnable> early = new ArrayList<>();

    /// What the API server last gave. A disk that comes late may change what follows from it.
    private final Map<String, Given> given = new LinkedHashMap<>();

    private @Nullable Set<String> listed;
    private boolean linksOutdated;
    private boolean closed;

    private record Given(Authority authority, boolean rollCall) {}

    /// @param directories the names of the places where [#disks] will be told of a disk, or of its absence
    public Node(
            String name,
            Loop loop,
            Network network,
            List<String> directories,
            NodeSettings settings,
            NodeListener listener) {
        this.network = network;
        this.settings = settings;
        this.listener = listener;
        this.disks = new NodeDisks(loop, directories, settings.store());
        this.deletions = new Deletions(disks);
        this.testimonies = new Testimonies(name, disks, deletions, listener);
        this.links = new Links(name, loop, network, settings.replication().connectDelay(), new Links.Local() {
            @Override
            public void deliver(String node, Envelope envelope) {
                Node.this.deliver(node, envelope);
            }

            @Override
            public void received(String node, ByteBuf frame) {
                Node.this.received(node, frame);
            }

            @Override
            public void reachChanged() {
                volumes.values().forEach(HostedVolume::report);
            }
        });
        this.services = new NodeServices(
                name,
                loop,
                links,
                settings.replication(),
                new RebuildQueue(loop, settings.replication().maxRebuilds()),
                new RebuildQueue(loop, settings.replication().maxRebuilds()),
                new RebuildQueue(loop, settings.replication().maxRebuilds()),
                new ClientActivity(loop),
                new RotServices(loop, this::rotFound),
                this::replicaChanged,
                this::sessionChanged);
    }

    /// Runs the stores on the disks from the authority that each keeps, so it needs no API server (A7).
    public void start() {
        disks.start(this::adopt);
    }

    public NodeDisks disks() {
        return disks;
    }

    /// Takes any authority, in any order.
    ///
    /// @param rollCall the operator waits to hear what this node holds, even if that is nothing (A9)
    public void apply(Authority authority, boolean rollCall) {
        given.put(authority.volumeId(), new Given(authority, rollCall));
        take(authority, rollCall);
    }

    private void take(Authority authority, boolean rollCall) {
        if (early != null) {
            early.add(() -> take(authority, rollCall));
        } else if (authority.format() > Authority.FORMAT) {
            LOG.atError()
                    .addKeyValue("volume", authority.volumeName())
                    .log(
                            "The authority has format {}, and this agent knows up to {}. Upgrade the agent.",
                            authority.format(),
                            Authority.FORMAT);
        } else if (!closed) {
            HostedVolume volume = host(authority);
            volume.update(authority);
            for (Authority.Member member : volume.authority().members()) {
                if (member.node().equals(services.name())
                        && !deletions.wasOrdered(authority.volumeId(), member.replica())) {
                    volume.add(member.replica(), disks.bay(member.disk()));
                }
            }
            testimonies.answer(authority, volume, rollCall);
            changed(volume);
        }
    }

    /// Takes the IDs of all volumes that the API server has. The stores of any other are kept, and made known (A9).
    public void listed(Set<String> volumeIds) {
        if (early != null) {
            early.add(() -> listed(volumeIds));
            return;
        }
        listed = volumeIds;
        given.keySet().retainAll(volumeIds);
        Stream.concat(testimonies.volumeIds().stream(), volumes.keySet().stream())
                .filter(id -> !volumeIds.contains(id))
                .forEach(id -> testimonies.tellUnlisted(id, volumes.get(id)));
    }

    /// Closes and deletes one store. Only a positive, recorded order may lead here.
    public void destroy(String volumeId, String replica, Consumer<Optional<IOException>> done) {
        if (early != null) {
            early.add(() -> destroy(volumeId, replica, done));
            return;
        }
        HostedVolume volume = volumes.get(volumeId);
        if (testimonies.holdsToBeLive(volumeId, replica)) {
            done.accept(Optional.of(
                    new IOException("the order is older than this node's authority, in which the replica is live")));
            return;
        }
        Optional<Replica> running = volume == null ? Optional.empty() : volume.replica(replica);
        Consumer<Runnable> close = running.isPresent() ? running.get()::close : Runnable::run;
        deletions.destroy(volumeId, replica, running.map(Replica::disk).orElse(null), close, done);
        if (volume != null) {
            volume.remove(replica);
            changed(volume);
            if (testimonies.isUnlisted(volumeId)) {
                testimonies.tellUnlisted(volumeId, volumes.get(volumeId));
            }
        }
    }

    public void cancelSession(String volumeId, long epoch, long session) {
        Optional.ofNullable(volumes.get(volumeId)).ifPresent(volume -> volume.cancelSession(epoch, session));
    }

    public Optional<String> storePath(String volumeId, String replica) {
        return Optional.ofNullable(volumes.get(volumeId))
                .flatMap(volume -> volume.replica(replica))
                .flatMap(Replica::path);
    }

    /// Scrubs a volume whose primary is here. See [Integrity#scrub].
    public void scrub(String volumeId, ScrubProgress from, boolean requested, Consumer<ScrubProgress> listener) {
        Optional.ofNullable(volumes.get(volumeId))
                .flatMap(volume -> Optional.ofNullable(volume.authority().primary())
                        .flatMap(primary -> volume.replica(primary.replica())))
                .flatMap(Replica::integrity)
                .ifPresentOrElse(
                        integrity -> integrity.scrub(from, requested, listener),
                        () -> listener.accept(from.in(ScrubProgress.State.INTERRUPTED)));
    }

    /// Those of every volume that has had this name, retired ones too.
    public List<Replica> replicasOf(String volumeName) {
        return volumes.values().stream()
                .filter(volume -> volume.authority().volumeName().equals(volumeName))
                .flatMap(HostedVolume::replicas)
                .toList();
    }

    public RotServices rot() {
        return services.rot();
    }

    public NodeCounters counters() {
        return counters;
    }

    public List<VolumeFigures> figures() {
        return volumes.values().stream().map(HostedVolume::figures).toList();
    }

    public void close(Runnable done) {
        closed = true;
        disks.stop();
        var turns = new Turns();
        volumes.values()
                .forEach(volume -> volume.stop().forEach(replica -> turns.add(() -> replica.close(turns::next))));
        volumes.clear();
        turns.add(() -> services.loop().soon(done));
    }

    @Override
    public void connected(String node) {
        links.connected(node);
        volumes.values().forEach(volume -> volume.linkChanged(node));
    }

    @Override
    public void disconnected(String node) {
        links.disconnected(node);
        volumes.values().forEach(volume -> volume.linkChanged(node));
    }

    @Override
    public void received(String node, ByteBuf frame) {
        try {
            deliver(node, FrameReader.decode(frame, settings.store().chunkBlocks()));
        } catch (FrameReader.MalformedFrameException malformed) {
            LOG.atWarn()
                    .addKeyValue("peer", node)
                    .log("Breaking the link, since the peer sent a malformed frame: {}", malformed.getMessage());
            network.reset(node);
        }
    }

    /// Runs the stores of disks that have just been read. The latest authority of each volume comes first.
    private void adopt(List<NodeDisks.Found> found) {
        if (closed) {
            return;
        }
        List<Runnable> waiting = early;
        early = null;
        List<NodeDisks.Found> kept = found.stream()
                .filter(store -> !deletions.wasOrdered(store.authority().volumeId(), store.replica()))
                .toList();
        for (NodeDisks.Found store : kept) {
            HostedVolume volume = host(store.authority());
            if (waiting == null) {
                volume.reconcile(store.authority());
            }
            volume.add(store.replica(), store.disk());
        }
        kept.stream()
                .map(store -> host(store.authority()))
                .distinct()
                .toList()
                .forEach(volume -> take(volume.authority(), false));
        if (waiting != null) {
            waiting.forEach(Runnable::run);
        } else {
            List.copyOf(given.values()).forEach(last -> take(last.authority, last.rollCall));
            Optional.ofNullable(listed).ifPresent(this::listed);
        }
    }

    /// Only a testimony tells the operator of a stray, which has no Replica on this node (A10).
    private void replicaChanged(ReplicaReport report) {
        listener.replicaChanged(report);
        HostedVolume volume = volumes.get(report.volumeId());
        if (volume != null && volume.belongsElsewhere(report.replica())) {
            services.loop()
                    .soon(() -> Optional.ofNullable(given.get(report.volumeId()))
                            .filter(_ -> volume.equals(volumes.get(report.volumeId())))
                            .ifPresent(last -> testimonies.answer(last.authority, volume, last.rollCall)));
        }
    }

    private void rotFound(RotFinding finding) {
        Optional.ofNullable(volumes.get(finding.volumeId())).ifPresent(volume -> volume.count(finding));
        listener.rotFound(finding);
    }

    private void sessionChanged(SessionReport report) {
        Optional.ofNullable(volumes.get(report.volumeId())).ifPresent(volume -> volume.count(report));
        listener.sessionChanged(report);
    }

    private void deliver(String node, Envelope envelope) {
        HostedVolume volume = volumes.get(envelope.volumeId());
        Refusal refusal = volume == null ? Refusal.NOT_READY : volume.receive(node, envelope);
        if (refusal == null) {
            return;
        }
        switch (envelope.message()) {
            case Message.ToFollower _ -> links.send(node, envelope.reply(new Message.Refused(refusal)));
            case Message.FromAttachment request ->
                links.send(node, envelope.reply(new Message.ConnectionRefused(request.connection(), refusal)));
            case Message.ReadRange read ->
                SnapshotReads.refuse(links, node, envelope, read, "it does not serve the source (" + refusal + ")");
            case Message.ToPrimary _, Message.ToAttachment _, Message.FromSource _ -> {} // An answer is never answered.
        }
    }

    private HostedVolume host(Authority authority) {
        return volumes.computeIfAbsent(
                authority.volumeId(),
                _ -> new HostedVolume(
                        services,
                        listener,
                        attachment -> new AttachedDevice(
                                attachment,
                                services.loop().allocator(),
                                settings.store().chunkBlocks(),
                                counters),
                        authority));
    }

    private void changed(HostedVolume volume) {
        if (volume.isEmpty()) {
            volumes.remove(volume.authority().volumeId());
        }
        if (volume.takePeersChanged() && !linksOutdated) {
            linksOutdated = true;
            services.loop().soon(() -> {
                linksOutdated = false;
                links.want(volumes.values().stream()
                        .flatMap(HostedVolume::peers)
                        .filter(node -> !node.equals(services.name()))
                        .collect(Collectors.toCollection(TreeSet::new)));
            });
        }
    }
}
