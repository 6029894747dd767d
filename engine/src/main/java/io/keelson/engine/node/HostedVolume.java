package io.keelson.engine.node;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Ancestry;
import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.StoreState;
import io.keelson.engine.client.Attachment;
import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.replication.NodeServices;
import io.keelson.engine.replication.Replica;
import io.keelson.engine.replication.RotFinding;
import io.keelson.engine.replication.SessionReport;
import io.keelson.engine.replication.SnapshotReads;
import io.keelson.engine.store.NodeDisk;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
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
    private final NodeServices services;
    private final NodeListener listener;
    private final Function<Attachment, BlockDevice> devices;
    private final Map<String, Replica> replicas = new TreeMap<>();
    private final Tally tally = new Tally();
    private Authority authority;
    private List<String> knownPeers = List.of();
    private @Nullable Attachment attachment;

    HostedVolume(
            NodeServices services,
            NodeListener listener,
            Function<Attachment, BlockDevice> devices,
            Authority authority) {
        this.services = services;
        this.listener = listener;
        this.devices = devices;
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
            var replica = new Replica(services, name, disk, authority);
            replicas.put(name, replica);
            replica.start();
        }
    }

    void remove(String name) {
        replicas.remove(name);
    }

    void count(SessionReport report) {
        tally.count(report, authority, services.loop().nowNanos());
    }

    void count(RotFinding finding) {
        tally.count(finding);
    }

    VolumeFigures figures() {
        return new VolumeFigures(
                authority.volumeName(),
                authority.spec().claim(),
                attachment == null ? List.of() : attachment.traffic(),
                replicas.values().stream()
                        .flatMap(replica -> replica.figures().stream())
                        .findFirst()
                        .orElse(null),
                tally.rot(),
                tally.sessions(authority, services.loop().nowNanos()));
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
        return requireNonNull(replicas.get(name))
                .disk()
                .trouble()
                .filter(trouble -> trouble.state() == StoreState.LOST)
                .isPresent();
    }

    boolean belongsElsewhere(String name) {
        return authority
                .member(name)
                .filter(member -> !member.node().equals(services.name()))
                .isPresent();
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
        List<String> members =
                authority.members().stream().map(Authority.Member::node).toList();
        if (!members.contains(services.name()) && attachment == null) {
            return Stream.empty();
        }
        Lineage lineage = authority.lineage();
        return Stream.of(
                        members.stream(),
                        Stream.ofNullable(authority.attachment()).map(Authority.Attachment::node),
                        lineage.grants().stream().flatMap(grant -> grant.nodes().stream()),
                        lineage.filling().stream().flatMap(origin -> origin.nodes().stream()))
                .flatMap(Function.identity());
    }

    void linkChanged(String node) {
        replicas.values().forEach(replica -> replica.linkChanged(node));
        if (attachment != null) {
            attachment.linkChanged(node);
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
    Refusal receive(String node, Envelope envelope) {
        Refusal refusal = envelope.refusalUnder(authority);
        if (refusal != null) {
            return refusal;
        }
        if (envelope.message() instanceof Message.ReadRange read) {
            SnapshotReads.answer(services, authority, replicas.values(), node, envelope, read);
            return null;
        }
        if (envelope.message() instanceof Message.ToAttachment message) {
            if (attachment != null) {
                attachment.receive(node, envelope, message);
            }
            return null;
        }
        Authority.Primary primary = authority.primary();
        boolean toPrimary = envelope.message() instanceof Message.ToPrimary && primary != null;
        Replica replica = replicas.get(toPrimary ? requireNonNull(primary).replica() : envelope.replica());
        return replica == null ? Refusal.NOT_READY : replica.receive(node, envelope);
    }

    void cancelSession(long epoch, long session) {
        replicas.values().forEach(replica -> replica.cancelSession(epoch, session));
    }

    /// Leaves the requests that the attachment holds unanswered: their client resends them to the next run.
    List<Replica> stop() {
        if (attachment != null) {
            attachment.suspend();
        }
        return List.copyOf(replicas.values());
    }

    private void updateAttachment() {
        Authority.Attachment wanted = authority.attachment();
        if (attachment != null && (wanted == null || !wanted.id().equals(attachment.id()))) {
            attachment.end();
            listener.detached(authority.volumeId(), attachment.id());
            attachment = null;
        }
        if (attachment == null && wanted != null && wanted.node().equals(services.name())) {
            attachment = new Attachment(
                    services.loop(),
                    services.outbox(),
                    authority,
                    new Authority.Attachment(wanted.id(), wanted.node(), NodeServices.randomId(services.loop())),
                    services.settings().clientWindowBytes(),
                    services.settings().retryDelay(),
                    listener::attachmentChanged);
            listener.attached(authority.volumeId(), wanted.id(), devices.apply(attachment));
        }
        if (attachment != null) {
            attachment.update(authority);
        }
    }
}
