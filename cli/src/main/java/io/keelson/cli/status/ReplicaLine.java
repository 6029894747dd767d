package io.keelson.cli.status;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.keelson.authority.Authority;
import io.keelson.cli.base.Resources;
import io.keelson.cli.base.Table;
import io.keelson.crds.Condition;
import io.keelson.crds.Replica;
import io.keelson.crds.Session;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.objects.Sizes;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One replica of a volume.
///
/// @param lagBytes what it has yet to receive; absent if nobody knows, as while it is away
/// @param awaySince when its node fell silent
record ReplicaLine(
        String name,
        String node,
        Role role,
        Replica.Phase phase,
        @Nullable Long lagBytes,
        @Nullable String awaySince,
        @Nullable String replacement,
        @Nullable String kept,
        @Nullable String message,
        @Nullable String path) {
    enum Role {
        Primary,
        Voter,
        Learner,
        Retired
    }

    static List<ReplicaLine> of(
            Volume volume, List<Replica> replicas, List<Session> sessions, List<StorageNode> nodes) {
        Authority authority = volume.authority().orElse(null);
        if (authority == null) {
            return List.of();
        }
        // The operator makes a member's Replica a moment after it records the member.
        var byName = new TreeMap<String, Replica>();
        authority.members().forEach(member -> byName.put(member.replica(), Replica.of(authority, member)));
        replicas.stream().filter(volume::owns).forEach(replica -> byName.put(nameOf(replica), replica));
        return byName.values().stream()
                .map(replica -> of(volume, authority, replica, sessions, nodes))
                .sorted(Comparator.comparing(ReplicaLine::role))
                .toList();
    }

    private static ReplicaLine of(
            Volume volume, Authority authority, Replica replica, List<Session> sessions, List<StorageNode> nodes) {
        String name = nameOf(replica);
        Replica.Status status = replica.statusOrEmpty();
        Role role = role(volume, authority, name);
        Replica.Phase phase = role == Role.Retired
                ? Replica.Phase.Retired
                : requireNonNullElse(status.phase(), Replica.Phase.Pending);
        Optional<Long> lag = phase == Replica.Phase.InSync
                ? Optional.of(0L)
                : Resources.session(volume, name, sessions)
                        .map(Session::getStatus)
                        .map(progress -> Math.max(0, progress.bytesTotal() - progress.bytesSent()));
        return new ReplicaLine(
                name,
                replica.getSpec().node(),
                role,
                phase,
                lag.orElse(null),
                nodes.stream()
                        .filter(node -> nameOf(node).equals(replica.getSpec().node()) && !node.isReady())
                        .flatMap(node -> node.statusOrEmpty().ready().stream())
                        .map(Condition::lastTransitionTime)
                        .findFirst()
                        .orElse(null),
                authority.replacementOf(name).orElse(null),
                status.kept(),
                status.message(),
                status.path());
    }

    private static Role role(Volume volume, Authority authority, String name) {
        if (authority.member(name).isEmpty()) {
            return Role.Retired;
        } else if (Resources.isPrimary(volume, name)) {
            return Role.Primary;
        }
        return authority.voters().contains(name) ? Role.Voter : Role.Learner;
    }

    /// What the volume waits for this replica to do.
    Optional<String> awaited() {
        String who = name + " on " + node;
        return switch (phase) {
            case InSync, Retired -> Optional.empty();
            case Pending -> Optional.of(who + ", to open its store and join.");
            case CatchingUp -> Optional.of(who + ", to catch up.");
            case Rebuilding -> Optional.of(who + ", to be rebuilt.");
            case Unreachable -> Optional.of(who + ", to come back or be replaced.");
            case Failed -> Optional.of(who + ", to be repaired or replaced.");
        };
    }

    static Table table(List<ReplicaLine> replicas, boolean wide) {
        return new Table()
                .column("REPLICA", replicas, ReplicaLine::name)
                .column("NODE", replicas, ReplicaLine::node)
                .column("ROLE", replicas, ReplicaLine::role)
                .column("PHASE", replicas, ReplicaLine::phase)
                .column("LAG", replicas, ReplicaLine::lag)
                .columnIf(wide, "PATH", replicas, ReplicaLine::path)
                .column("NOTE", replicas, ReplicaLine::note);
    }

    private String lag() {
        if (lagBytes != null) {
            return Sizes.format(lagBytes);
        } else if (role == Role.Retired) {
            return "";
        }
        return awaySince == null ? "unknown" : "since " + awaySince;
    }

    private String note() {
        String successor =
                replacement == null ? null : (role == Role.Retired ? "replaced by " : "moving to ") + replacement;
        return Stream.of(successor, kept == null ? null : "keeps " + kept, message)
                .filter(Objects::nonNull)
                .collect(Collectors.joining("; "));
    }
}
