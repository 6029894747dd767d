package io.keelson.authority;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Plan.ReplicaPhase;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/// Which drains may finish. One is held back while the loss of its node would stop a volume that is in use.
public final class Drains {
    /// A volume that was detached this lately is taken to be on its way to another node, with its pod.
    static final Duration TRANSIT = Duration.ofSeconds(30);

    private final Map<String, NodeOrders> nodes;
    private final Set<String> running;
    private final List<VolumeStanding> volumes;
    private final Instant now;

    /// The nodes that may go away at any moment.
    private final Set<String> leaving = new HashSet<>();

    public enum Phase {
        HANDING_OVER,
        HELD,
        ALLOWED
    }

    /// What must be remembered of a drain until its node is uncordoned.
    ///
    /// @param released it has been allowed, so the node counts as about to go away
    /// @param tenants the volumes with one replica, which is there, whose pods it has evicted or is about to
    public record Drain(boolean released, Set<String> tenants) {
        public static final Drain BEGUN = new Drain(false, Set.of());
    }

    /// @param drain to be recorded before anything acts on the verdict
    public record Verdict(Phase phase, String message, Drain drain) {}

    private Drains(Map<String, NodeOrders> nodes, Set<String> running, List<VolumeStanding> volumes, Instant now) {
        this.nodes = nodes;
        this.running = running;
        this.volumes = volumes;
        this.now = now;
    }

    /// Decides all drains together, since each that is allowed weighs on the next.
    ///
    /// @param patient the nodes whose drain is so young that it may wait for handovers
    /// @param running those whose agents renew their Leases
    public static Map<String, Verdict> decide(
            Map<String, Drain> drains,
            Set<String> patient,
            Map<String, NodeOrders> nodes,
            Set<String> running,
            List<VolumeStanding> volumes,
            Instant now) {
        var judge = new Drains(nodes, running, volumes, now);
        nodes.keySet().stream().filter(node -> judge.orders(node).deleted()).forEach(judge.leaving::add);
        drains.forEach((node, drain) -> {
            if (drain.released()) {
                judge.leaving.add(node);
            }
        });
        var verdicts = new TreeMap<String, Verdict>();
        new TreeMap<>(drains)
                .forEach((node, drain) -> verdicts.put(node, judge.decide(node, drain, patient.contains(node))));
        return verdicts;
    }

    private Verdict decide(String node, Drain before, boolean patient) {
        var tenants = new TreeSet<>(before.tenants());
        volumes.stream()
                .filter(volume -> volume.authority().spec().replicas() == 1 && isAttachedTo(volume, node))
                .filter(volume -> volume.membersOn(node).findAny().isPresent())
                .forEach(volume -> tenants.add(volume.authority().volumeId()));
        var waiting = new Drain(before.released(), tenants);
        List<VolumeStanding> atRisk = volumes.stream()
                .filter(volume -> !tenants.contains(volume.authority().volumeId()))
                .filter(volume -> isInUse(volume, node) && dependsOn(volume, node))
                .sorted(Comparator.comparing(volume -> volume.authority().volumeName()))
                .toList();
        if (!atRisk.isEmpty()) {
            return new Verdict(Phase.HELD, explain(atRisk, node), waiting);
        }
        if (patient && !before.released() && volumes.stream().anyMatch(volume -> awaitsHandover(volume, node))) {
            return new Verdict(Phase.HANDING_OVER, "The primaries on " + node + " are being handed over.", waiting);
        }
        leaving.add(node);
        String stalled =
                tenants.isEmpty() ? "" : " Its pods' volumes that have no other replica will wait while it is away.";
        return new Verdict(
                Phase.ALLOWED,
                node + " is drained, and counts as about to go away until it is uncordoned." + stalled,
                new Drain(true, tenants));
    }

    /// The pod of a claim goes on elsewhere. Any other client on the node ends with it.
    private boolean isInUse(VolumeStanding volume, String node) {
        boolean claimed = volume.authority().spec().claim() != null;
        if (volume.attachedNode().isPresent()) {
            return claimed || !isAttachedTo(volume, node);
        }
        Instant since = volume.detachedSince();
        return claimed && since != null && now.isBefore(since.plus(TRANSIT));
    }

    /// That a replica is unreachable does not show its node to be dead: all are for a moment after each election.
    private boolean dependsOn(VolumeStanding volume, String node) {
        return volume.membersOn(node)
                        .map(volume::phase)
                        .anyMatch(phase -> phase != ReplicaPhase.FAILED
                                && (phase != ReplicaPhase.UNREACHABLE || running.contains(node)))
                && !servesWith(volume, survivors(volume, node));
    }

    /// A primary goes on with `minReplicas` voters, if need be by proposing the others out (A5). A new one also
    /// needs a fence quorum.
    private static boolean servesWith(VolumeStanding volume, List<Member> survivors) {
        Authority authority = volume.authority();
        return survivors.size() >= authority.minReplicas()
                && (survivors.stream().map(Member::node).anyMatch(volume::isLedFrom)
                        || survivors.size() >= Quorums.fence(authority.voters().size()));
    }

    private List<Member> survivors(VolumeStanding volume, String node) {
        return volume.authority().members().stream()
                .filter(member -> volume.phase(member) == ReplicaPhase.IN_SYNC)
                .filter(member -> !member.node().equals(node) && !leaving.contains(member.node()))
                .toList();
    }

    private boolean awaitsHandover(VolumeStanding volume, String node) {
        return volume.isLedFrom(node)
                && !isAttachedTo(volume, node)
                && survivors(volume, node).stream()
                        .anyMatch(voter -> !orders(voter.node()).cordoned());
    }

    private String explain(List<VolumeStanding> atRisk, String node) {
        VolumeStanding volume = atRisk.getFirst();
        List<Member> survivors = survivors(volume, node);
        String lacking = volume.authority().members().stream()
                .filter(member -> !member.node().equals(node) && !survivors.contains(member))
                .map(member -> leaving.contains(member.node())
                        ? member.node() + " is drained, and has not been uncordoned"
                        : volume.describe(member))
                .collect(Collectors.joining("; "));
        String others = atRisk.size() == 1 ? "" : " and " + (atRisk.size() - 1) + " more";
        return "Without " + node + ", the " + volume.describe() + others + " would have no quorum: "
                + (lacking.isEmpty()
                        ? "it has too few replicas elsewhere. Run kubectl keelson evacuate " + node
                                + ", or stop what uses the volume."
                        : lacking + ". The drain goes on by itself once that has changed.");
    }

    private NodeOrders orders(String node) {
        return nodes.getOrDefault(node, NodeOrders.NONE);
    }

    private static boolean isAttachedTo(VolumeStanding volume, String node) {
        return volume.attachedNode().equals(Optional.of(node));
    }
}
