package io.keelson.engine.node;

import io.keelson.authority.Authority;
import io.keelson.authority.ReplicaReport;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.client.NodeCounters;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.host.Deferred;
import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Network;
import io.keelson.engine.host.Turns;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.repair.ScrubPacer;
import io.keelson.engine.repair.ScrubProgress;
import io.keelson.engine.replica.Leader;
import io.keelson.engine.replica.Replica;
import io.keelson.engine.replica.RoleFactory;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Refusal;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The data path of one agent. It is made and called on the loop alone.
public final class Node {
    private static final Logger LOG = LoggerFactory.getLogger(Node.class);

    private final String name;
    private final Loop loop;
    private final NodeListener listener;
    private final HostedVolume.Parts parts;
    private final ScrubPacer scrubs;
    private final Deferred linking;
    private final Links links;
    private final NodeDisks disks;
    private final Deletions deletions;
    private final HeldVolumeReporter heldVolumes;
    private final Map<RotFinding.Kind, Long> rot = new ConcurrentHashMap<>();
    private final NodeCounters counters = new NodeCounters();
    private final Map<String, HostedVolume> volumes = new LinkedHashMap<>();
    /// Calls that wait for the disks to be read: a store may know a later authority than the one that they bring.
    private @Nullable List<Runnable> early = new ArrayList<>();
    /// What the API server last gave. A disk that comes late may change what follows from it.
    private final Map<String, Given> given = new LinkedHashMap<>();
    private @Nullable Set<String> listed;
    private boolean closed;

    private record Given(Authority authority, boolean surveyed) {}

    /// @param directories the names of the places where [#disks] will be told of a disk, or of its absence
    public Node(
            String name,
            Loop loop,
            Network network,
            List<String> directories,
            NodeSettings settings,
            NodeListener listener) {
        this.name = name;
        this.loop = loop;
        this.listener = listener;
        this.disks = new NodeDisks(loop, directories, settings.store());
        this.deletions = new Deletions(disks);
        this.heldVolumes = new HeldVolumeReporter(name, disks, deletions, listener);
        this.links = new Links(name, loop, network, settings, new Input());
        this.linking = new Deferred(loop, this::wantLinks);
        this.scrubs = new ScrubPacer(loop);
        var pacing = new Pacing(loop, settings.replication());
        var events = new Events();
        var roles = new RoleFactory(name, links, pacing, scrubs, events::sessionChanged, events::rotFound);
        Geometry geometry = settings.store().geometry();
        this.parts = new HostedVolume.Parts(name, links, pacing, geometry, counters, roles, listener, events);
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
    /// @param surveyed the operator waits to hear what this node holds, even if that is nothing (A9)
    public void apply(Authority authority, boolean surveyed) {
        given.put(authority.volumeId(), new Given(authority, surveyed));
        take(authority, surveyed);
    }

    private void take(Authority authority, boolean surveyed) {
        if (early != null) {
            early.add(() -> take(authority, surveyed));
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
                if (member.node().equals(name) && !deletions.wasOrdered(authority.volumeId(), member.replica())) {
                    volume.add(member.replica(), disks.byId(member.disk()));
                }
            }
            heldVolumes.answer(authority, volume, surveyed);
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
        Stream.concat(heldVolumes.volumeIds().stream(), volumes.keySet().stream())
                .filter(id -> !volumeIds.contains(id))
                .forEach(id -> heldVolumes.tellUnlisted(id, volumes.get(id)));
    }

    /// Closes and deletes one store. Only a positive, recorded order may lead here.
    public void destroy(String volumeId, String replica, Consumer<Optional<IOException>> done) {
        if (early != null) {
            early.add(() -> destroy(volumeId, replica, done));
            return;
        }
        HostedVolume volume = volumes.get(volumeId);
        if (heldVolumes.holdsToBeLive(volumeId, replica)) {
            var refusal =
                    new IOException("the order is older than this node's authority, in which the replica is live");
            loop.soon(() -> done.accept(Optional.of(refusal)));
            return;
        }
        Optional<Replica> running = volume == null ? Optional.empty() : volume.replica(replica);
        Consumer<Runnable> close = running.isPresent() ? running.get()::close : loop::soon;
        deletions.destroy(volumeId, replica, running.map(Replica::disk).orElse(null), close, done);
        if (volume != null) {
            volume.remove(replica);
            changed(volume);
            if (heldVolumes.isUnlisted(volumeId)) {
                heldVolumes.tellUnlisted(volumeId, volumes.get(volumeId));
            }
        }
    }

    public void cancelSession(String volumeId, long epoch, long session) {
        leaderOf(volumeId).filter(leader -> leader.epoch() == epoch).ifPresent(leader -> leader.cancelSession(session));
    }

    public Optional<String> storePath(String volumeId, String replica) {
        return Optional.ofNullable(volumes.get(volumeId))
                .flatMap(volume -> volume.replica(replica))
                .flatMap(Replica::path);
    }

    /// Scrubs a volume whose primary is here. See [io.keelson.engine.repair.Repairer#scrub].
    public void scrub(String volumeId, ScrubProgress from, boolean requested, Consumer<ScrubProgress> listener) {
        leaderOf(volumeId)
                .ifPresentOrElse(
                        leader -> leader.repairer().scrub(from, requested, listener),
                        () -> loop.soon(() -> listener.accept(from.in(ScrubProgress.State.INTERRUPTED))));
    }

    /// Those of every volume that has had this name, retired ones too.
    public List<Replica> replicasOf(String volumeName) {
        return volumes.values().stream()
                .filter(volume -> volume.authority().volumeName().equals(volumeName))
                .flatMap(HostedVolume::replicas)
                .toList();
    }

    /// Readable from any thread.
    public long rotTotal(RotFinding.Kind kind) {
        return rot.getOrDefault(kind, 0L);
    }

    /// Readable from any thread.
    public long scrubbedBytes() {
        return scrubs.scrubbedBytes();
    }

    public Network.Listener links() {
        return links;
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
        turns.add(() -> loop.soon(done));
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
            List.copyOf(given.values()).forEach(last -> take(last.authority, last.surveyed));
            Optional.ofNullable(listed).ifPresent(this::listed);
        }
    }

    private Optional<Leader> leaderOf(String volumeId) {
        return Optional.ofNullable(volumes.get(volumeId)).flatMap(HostedVolume::leader);
    }

    private HostedVolume host(Authority authority) {
        return volumes.computeIfAbsent(authority.volumeId(), _ -> new HostedVolume(parts, authority));
    }

    private void changed(HostedVolume volume) {
        if (volume.isEmpty()) {
            volumes.remove(volume.authority().volumeId());
        }
        if (volume.takePeersChanged()) {
            linking.schedule();
        }
    }

    private void wantLinks() {
        links.want(volumes.values().stream()
                .flatMap(HostedVolume::peers)
                .filter(node -> !node.equals(name))
                .collect(Collectors.toCollection(TreeSet::new)));
    }

    private final class Input implements Links.Receiver {
        @Override
        public @Nullable Refusal receive(String node, Envelope envelope) {
            HostedVolume volume = volumes.get(envelope.volumeId());
            return volume == null ? Refusal.NOT_READY : volume.receive(node, envelope);
        }

        @Override
        public void linkChanged(String node) {
            volumes.values().forEach(volume -> volume.linkChanged(node));
        }

        @Override
        public void reachChanged() {
            volumes.values().forEach(HostedVolume::report);
        }
    }

    private final class Events implements Replica.Listener {
        /// Only a report of what it holds tells the operator of a stray, which has no Replica on this node (A10).
        @Override
        public void replicaChanged(ReplicaReport report) {
            listener.replicaChanged(report);
            HostedVolume volume = volumes.get(report.volumeId());
            if (volume != null && volume.belongsElsewhere(report.replica())) {
                loop.soon(() -> Optional.ofNullable(given.get(report.volumeId()))
                        .filter(_ -> volume.equals(volumes.get(report.volumeId())))
                        .ifPresent(last -> heldVolumes.answer(last.authority, volume, last.surveyed)));
            }
        }

        @Override
        public void rotFound(RotFinding finding) {
            if (finding.count() > 0) {
                rot.merge(finding.kind(), (long) finding.count(), Long::sum);
                Optional.ofNullable(volumes.get(finding.volumeId())).ifPresent(volume -> volume.count(finding));
                listener.rotFound(finding);
            }
        }

        @Override
        public void sessionChanged(SessionReport report) {
            Optional.ofNullable(volumes.get(report.volumeId())).ifPresent(volume -> volume.count(report));
            listener.sessionChanged(report);
        }
    }
}
