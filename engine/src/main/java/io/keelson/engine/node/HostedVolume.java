package io.keelson.engine.node;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Ancestry;
import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.StoreState;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.client.AttachedDevice;
import io.keelson.engine.client.Attachment;
import io.keelson.engine.client.ClientPort;
import io.keelson.engine.client.NodeCounters;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.host.Loop;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.replica.Leader;
import io.keelson.engine.replica.Replica;
import io.keelson.engine.replica.RoleFactory;
import io.keelson.engine.replica.SnapshotReads;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.store.NodeDisk;
import io.keelson.engine.wire.Channel;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Outbox;
import io.keelson.engine.wire.Refusal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// What this node does for one volume: its replicas here, and the attachment if that is here.
final class HostedVolume {
    private final String node;
    private final Loop loop;
    private final Parts parts;
    private final Map<String, Replica> replicas = new TreeMap<>();
    private final VolumeCounters counters;
    private Authority authority;
    private List<String> knownPeers = List.of();
    private @Nullable Attachment attachment;

    /// What a node has for all of its volumes.
    record Parts(
            String node,
            Outbox outbox,
            Pacing pacing,
            Geometry geometry,
            NodeCounters counters,
            RoleFactory roles,
            NodeListener listener,
            Replica.Listener events) {}

    HostedVolume(Parts parts, Authority authority) {
        this.node = parts.node;
        this.loop = parts.pacing.loop();
        this.counters = new VolumeCounters(loop);
        this.parts = parts;
        this.authority = authority;
    }

    Authority authority() {
        return authority;
    }

    boolean isEmpty() {
        return replicas.isEmpty() && attachment == null;
    }

    Optional<Replica> replica(String name) {
        return Optional.ofNullable(replicas.get(name));
    }

    void add(String name, NodeDisk disk) {
        if (!replicas.containsKey(name)) {
            var replica = new Replica(
                    name, node, disk, authority, loop, parts.outbox::isUnreachable, parts.roles, parts.events);
            replicas.put(name, replica);
            replica.start();
        }
    }

    void remove(String name) {
        replicas.remove(name);
    }

    void count(SessionReport report) {
        counters.count(report, authority);
    }

    void count(RotFinding finding) {
        counters.count(finding);
    }

    VolumeFigures figures() {
        return new VolumeFigures(
                authority.volumeName(),
                authority.spec().claim(),
                attachment == null ? List.of() : attachment.traffic(),
                leader().map(Leader::figures).orElse(null),
                counters.rot(),
                counters.sessions(authority));
    }

    Stream<Replica> replicas() {
        return replicas.values().stream();
    }

    /// Without those whose disk has left this node: another may have it now.
    List<String> replicaNames() {
        return replicas.keySet().stream().filter(name -> !hasLeft(name)).toList();
    }

    /// Whether a store lies here that the authority places on another node.
    boolean hasStray() {
        return replicas.keySet().stream().anyMatch(name -> belongsElsewhere(name) && !hasLeft(name));
    }

    /// The epoch that each of those has promised, if it is open.
    Map<String, Long> strays() {
        var promises = new TreeMap<String, Long>();
        replicas.forEach((name, replica) -> replica.promiseAsStray().ifPresent(epoch -> promises.put(name, epoch)));
        return promises;
    }

    private boolean hasLeft(String name) {
        NodeDisk disk = requireNonNull(replicas.get(name)).disk();
        return disk.trouble().stream().anyMatch(trouble -> trouble.state() == StoreState.LOST);
    }

    boolean belongsElsewhere(String name) {
        return authority.member(name).stream().anyMatch(member -> !member.node().equals(node));
    }

    /// Takes the authority of a store whose disk came late, unless its own follows from it. Meanwhile this node may
    /// have followed one that a restore of etcd forked (A9), which it would have refused had the disk been there.
    /// It leaves the replicas that only the fork has.
    void reconcile(Authority stored) {
        if (Ancestry.follows(authority, stored)) {
            return;
        }
        if (!Ancestry.follows(stored, authority)) {
            for (String name : List.copyOf(replicas.keySet())) {
                if (authority.member(name).isPresent() && stored.member(name).isEmpty()) {
                    requireNonNull(replicas.remove(name)).close(() -> {});
                }
            }
        }
        authority = stored;
        replicas.values().forEach(replica -> replica.update(stored));
        update(stored);
    }

    /// Takes only an authority that follows from its own. Any other is old, or comes from a restored API server (A9).
    void update(Authority latest) {
        boolean follows = Ancestry.follows(latest, authority);
        long laterRevision = follows ? 0 : authority.revision();
        if (follows && latest.revision() > authority.revision()) {
            authority = latest;
            for (String name : List.copyOf(replicas.keySet())) {
                if (belongsElsewhere(name) && hasLeft(name)) {
                    requireNonNull(replicas.remove(name)).close(() -> {});
                }
            }
            replicas.values().forEach(replica -> replica.update(latest));
        }
        replicas.values().forEach(replica -> replica.noteLaterRevision(laterRevision));
        updateAttachment();
    }

    /// Whether the answer of [#peers] differs from that at the last call. An empty volume is about to be dropped.
    boolean takePeersChanged() {
        List<String> before = knownPeers;
        knownPeers = isEmpty() ? List.of() : peers().toList();
        return !knownPeers.equals(before);
    }

    /// The nodes that this one needs a link to.
    Stream<String> peers() {
        if (authority.membersOn(node).findAny().isEmpty() && attachment == null) {
            return Stream.empty();
        }
        Lineage lineage = authority.lineage();
        return Stream.of(
                        authority.members().stream().map(Authority.Member::node),
                        authority.attachedNode().stream(),
                        lineage.grants().stream().flatMap(grant -> grant.nodes().stream()),
                        lineage.filling().stream().flatMap(origin -> origin.nodes().stream()))
                .flatMap(Function.identity());
    }

    void linkChanged(String other) {
        replicas.values().forEach(replica -> replica.linkChanged(other));
        if (attachment != null) {
            attachment.linkChanged(other);
        }
        report();
    }

    void report() {
        replicas.values().forEach(Replica::report);
        if (attachment != null) {
            attachment.report();
        }
    }

    /// Returns why the frame is refused, or null if it was taken.
    @Nullable
    Refusal receive(String sender, Envelope envelope) {
        Refusal refusal = envelope.refusalUnder(authority);
        if (refusal != null) {
            return refusal;
        }
        if (envelope.message() instanceof Message.ReadRange read) {
            SnapshotReads.answer(authority, replicas.values(), Channel.back(parts.outbox, sender, envelope), read);
            return null;
        }
        if (envelope.message() instanceof Message.ToAttachment message) {
            if (attachment != null) {
                attachment.receive(sender, envelope.epoch(), message);
            }
            return null;
        }
        Authority.Primary primary = authority.primary();
        boolean toPrimary = envelope.message() instanceof Message.ToPrimary && primary != null;
        Replica replica = replicas.get(toPrimary ? requireNonNull(primary).replica() : envelope.replica());
        return replica == null ? Refusal.NOT_READY : replica.receive(sender, envelope);
    }

    /// The replica that the authority names as the primary, if that is here and leads.
    Optional<Leader> leader() {
        return Optional.ofNullable(authority.primary())
                .flatMap(primary -> replica(primary.replica()))
                .flatMap(Replica::leader);
    }

    /// Leaves the requests that the attachment holds unanswered: their client resends them to the next run.
    List<Replica> stop() {
        if (attachment != null) {
            attachment.suspend();
        }
        return List.copyOf(replicas.values());
    }

    private Optional<ClientPort> localPort(Authority wanted) {
        return replica(requireNonNull(wanted.primary()).replica())
                .flatMap(Replica::leader)
                .filter(leader -> leader.epoch() == wanted.epoch() && wanted.protocolVersion() <= Envelope.VERSION)
                .map(Leader::clients);
    }

    private void updateAttachment() {
        Authority.Attachment wanted = authority.attachment();
        if (attachment != null && (wanted == null || !wanted.id().equals(attachment.id()))) {
            attachment.end();
            parts.listener.detached(authority.volumeId(), attachment.id());
            attachment = null;
        }
        if (attachment == null && wanted != null && wanted.node().equals(node)) {
            attachment = attach(wanted.id());
        }
        if (attachment != null) {
            attachment.update(authority);
        }
    }

    /// Starts a run of the attachment, and tells the listener of its device.
    private Attachment attach(String id) {
        var self = new Authority.Attachment(id, node, loop.randomId());
        var run = new Attachment(
                parts.pacing, parts.outbox, this::localPort, authority, self, parts.listener::attachmentChanged);
        parts.listener.attached(
                authority.volumeId(), id, new AttachedDevice(run, loop, parts.geometry, parts.counters));
        return run;
    }
}
