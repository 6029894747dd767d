package io.keelson.cli.replicas;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Progress;
import io.keelson.cli.base.Terminal;
import io.keelson.crds.Maintenance.Evacuation;
import io.keelson.crds.Maintenance.EvacuationPhase;
import io.keelson.crds.Names;
import io.keelson.crds.NodeUse;
import io.keelson.crds.Replica;
import io.keelson.crds.Session;
import io.keelson.crds.StorageNode;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Metadata;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/// Watches an evacuation, shows its progress, and gives up when there is none.
final class EvacuationWatch implements AutoCloseable {
    /// What blocks it may be about to end, or may have ended since the operator looked.
    private static final Duration BLOCKED_TIMEOUT = Duration.ofSeconds(4);

    private static final Duration OPERATOR_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration STALL_TIMEOUT = Duration.ofMinutes(5);

    private final Cluster cluster;
    private final Terminal terminal;
    private final StorageNode ordered;
    private final Progress bar;
    private final Map<String, String> volumes = new HashMap<>();
    private final Map<String, Session.Status> copies = new HashMap<>();
    private String message = "No operator has taken it up. Check that one is running, and is of this version.";
    private List<?> state = List.of();
    private long changedNanos = System.nanoTime();

    /// @param ordered the node, with the order in its spec
    EvacuationWatch(Cluster cluster, Terminal terminal, StorageNode ordered) {
        this.cluster = cluster;
        this.terminal = terminal;
        this.ordered = ordered;
        bar = terminal.progress("Copying");
    }

    /// The node, once the evacuation is done.
    Optional<StorageNode> look() {
        StorageNode node = cluster.refresh(ordered);
        requireOrder(node.getSpec().useOrOpen());
        Evacuation evacuation = node.statusOrEmpty().maintenanceOrNone().evacuation();
        if (evacuation == null
                || evacuation.observedGeneration() < ordered.getMetadata().getGeneration()) {
            giveUpAfter(OPERATOR_TIMEOUT, Exit.TIMED_OUT, "");
            return Optional.empty();
        }
        if (evacuation.phase() == EvacuationPhase.Done) {
            return Optional.of(node);
        }
        boolean blocked = evacuation.phase() == EvacuationPhase.Blocked;
        if (!blocked && !evacuation.message().equals(message)) {
            bar.close();
            terminal.note(evacuation.message());
        }
        message = evacuation.message();
        List<?> now = blocked ? List.of(evacuation.remaining()) : List.of(evacuation, copiedBytes(evacuation));
        if (!now.equals(state)) {
            state = now;
            changedNanos = System.nanoTime();
        }
        if (blocked) {
            giveUpAfter(BLOCKED_TIMEOUT, Exit.REFUSED, "");
        }
        giveUpAfter(STALL_TIMEOUT, Exit.TIMED_OUT, "Nothing has moved for 5 minutes: see kubectl keelson status. ");
        return Optional.empty();
    }

    String pending() {
        return "%s The request stands, and goes on by itself; kubectl keelson evacuate --undo %s withdraws it."
                .formatted(message, nameOf(ordered));
    }

    private void requireOrder(NodeUse use) {
        NodeUse asked = ordered.getSpec().useOrOpen();
        boolean withdrawn = (asked.node() == NodeUse.Mode.Evacuate && use.node() != NodeUse.Mode.Evacuate)
                || asked.disks().keySet().stream()
                        .anyMatch(path -> use.modeOf(path).compareTo(asked.modeOf(path)) < 0);
        if (withdrawn) {
            throw Exit.FAILED.because("The evacuation was undone meanwhile.");
        }
    }

    /// Of the sessions that have been seen running, in the volumes whose turn has come.
    private long copiedBytes(Evacuation evacuation) {
        for (String replica : evacuation.moving()) {
            if (!volumes.containsKey(replica)) {
                cluster.find(Replica.class, replica)
                        .ifPresent(found -> volumes.put(replica, found.getSpec().volume()));
            }
        }
        String[] moving = evacuation.moving().stream()
                .flatMap(replica -> Stream.ofNullable(volumes.get(replica)))
                .toArray(String[]::new);
        List<Session> sessions = moving.length == 0
                ? List.of()
                : Api.list(cluster.client().resources(Session.class).withLabelIn(Names.VOLUME_LABEL, moving));
        for (Session session : sessions) {
            String name = nameOf(session);
            if (session.getStatus() != null && (!session.ended() || copies.containsKey(name))) {
                copies.put(name, session.getStatus());
            }
        }
        copies.keySet().retainAll(sessions.stream().map(Metadata::nameOf).toList());
        var seen = copies.values();
        long sent = seen.stream().mapToLong(Session.Status::bytesSent).sum();
        long total = seen.stream().mapToLong(Session.Status::bytesTotal).sum();
        if (total > 0) {
            bar.advanceTo(sent, Math.max(sent, total));
        }
        return sent;
    }

    private void giveUpAfter(Duration timeout, Exit exit, String why) {
        if (System.nanoTime() - changedNanos >= timeout.toNanos()) {
            throw exit.because(why + pending());
        }
    }

    @Override
    public void close() {
        bar.close();
    }
}
