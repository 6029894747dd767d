package io.keelson.authority.maintenance;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Quorums;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.NodeOrders;
import io.keelson.authority.plan.Plan.ReplicaPhase;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Whether a node may go away. It may not while that would leave any volume without its quorum. Each verdict holds
/// for its node alone: once one node is released, the others must be judged again.
///
/// @param released the nodes whose drain has passed, and that may go away at any moment
/// @param running those whose agents renew their Leases
/// @param unrecovered by node, a volume of which it has a replica, and whose authority is lost
public record Drains(
        Set<String> released,
        Map<String, NodeOrders> nodes,
        Set<String> running,
        List<VolumeSummary> volumes,
        Map<String, String> unrecovered) {
    /// On a Node, as a label or an annotation with the value `true`.
    public static final String COMING_BACK = "keelson.io/coming-back";

    public enum Phase {
        HANDING_OVER,
        HELD,
        ALLOWED
    }

    /// @param displaced the node's replicas that must be moved off, since waiting would not help
    public record Verdict(Phase phase, String message, List<String> displaced) {}

    /// @param patient the node was cordoned so lately that it may wait for handovers
    public Verdict judge(String node, boolean patient) {
        List<VolumeSummary> dependent = volumes.stream()
                .filter(volume -> dependsOn(volume, node))
                .sorted(Comparator.comparing(volume -> volume.authority().volumeName()))
                .toList();
        List<VolumeSummary> atRisk =
                dependent.stream().filter(volume -> !mayWaitFor(volume, node)).toList();
        if (!atRisk.isEmpty()) {
            List<String> displaced = atRisk.stream()
                    .flatMap(volume -> displaced(volume, node))
                    .map(Member::replica)
                    .toList();
            return new Verdict(Phase.HELD, explain(atRisk, node), displaced);
        }
        String lost = unrecovered.get(node);
        if (lost != null && !isComingBack(node)) {
            return new Verdict(Phase.HELD, explainLost(lost, node), List.of());
        }
        if (patient && !released.contains(node) && volumes.stream().anyMatch(volume -> awaitsHandover(volume, node))) {
            return new Verdict(Phase.HANDING_OVER, "The primaries on " + node + " are being handed over.", List.of());
        }
        String stalled = dependent.isEmpty() ? "" : " Volumes that have no other replica will wait while it is away.";
        String message = node + " is drained, and counts as about to go away until it is uncordoned." + stalled;
        return new Verdict(Phase.ALLOWED, message, List.of());
    }

    /// A node that is down counts too, and so does a store that does not open: the drain is what lets the disks be
    /// thrown away. A volume holds no data before its first epoch, and none that is wanted once it is released.
    private boolean dependsOn(VolumeSummary volume, String node) {
        return volume.authority().epoch() > 0
                && !volume.plan().released()
                && volume.membersOn(node).findAny().isPresent()
                && !servesWith(volume, survivors(volume, node));
    }

    /// A node that is coming back keeps a volume's only copy, and one that serves nothing costs nothing more.
    private boolean mayWaitFor(VolumeSummary volume, String node) {
        boolean onlyCopy = hasOneCopy(volume) && others(volume, node).findAny().isEmpty();
        return isComingBack(node) && (!running.contains(node) || hasFailedOn(volume, node) || onlyCopy);
    }

    private static boolean hasFailedOn(VolumeSummary volume, String node) {
        return volume.membersOn(node).allMatch(member -> volume.phase(member) == ReplicaPhase.FAILED);
    }

    /// A primary goes on with `minReplicas` voters, if need be by proposing the others out (A5). A new one also
    /// needs a fence quorum.
    private static boolean servesWith(VolumeSummary volume, List<Member> survivors) {
        Authority authority = volume.authority();
        boolean keepsPrimary = survivors.stream().map(Member::node).anyMatch(volume::isLedFrom);
        return Member.countNodes(survivors.stream()) >= authority.minReplicas()
                && (keepsPrimary || survivors.size() >= authority.fenceQuorum());
    }

    /// A replica that is being moved does not count, since its replacement may be on a node that goes.
    private List<Member> survivors(VolumeSummary volume, String node) {
        return others(volume, node)
                .filter(member -> volume.phase(member) == ReplicaPhase.IN_SYNC)
                .filter(member -> !member.leaving() && !isGoing(member.node()))
                .toList();
    }

    /// A move that has begun goes on, although its new replica makes the volume look as if it could wait.
    private Stream<Member> displaced(VolumeSummary volume, String node) {
        if (isComingBack(node) && hasOneCopy(volume)) {
            return Stream.empty();
        }
        boolean needed = !recoversByWaiting(volume, node);
        return volume.membersOn(node)
                .filter(member -> needed || (member.leaving() && orders(node).displaces(member)));
    }

    /// Whether the other nodes make a quorum once they are in sync. One that is drained may never return, but
    /// nothing is moved off a node that is coming back for that.
    private boolean recoversByWaiting(VolumeSummary volume, String node) {
        Authority authority = volume.authority();
        Stream<Member> expected = others(volume, node)
                .filter(member -> !member.leaving())
                .filter(member ->
                        !released.contains(member.node()) || isComingBack(member.node()) || isComingBack(node));
        int fenceQuorum = Quorums.fence(authority.spec().replicas());
        return Member.countNodes(expected) >= Math.max(authority.minReplicas(), fenceQuorum);
    }

    private boolean awaitsHandover(VolumeSummary volume, String node) {
        return volume.isLedFrom(node)
                && !volume.authority().attachedNode().equals(Optional.of(node))
                && survivors(volume, node).stream()
                        .anyMatch(voter -> !orders(voter.node()).cordoned());
    }

    private String explain(List<VolumeSummary> atRisk, String node) {
        VolumeSummary volume = atRisk.getFirst();
        List<Member> survivors = survivors(volume, node);
        String lacking = others(volume, node)
                .filter(member -> !survivors.contains(member))
                .map(member -> whyLacking(volume, member))
                .collect(Collectors.joining("; "));
        String more = atRisk.size() == 1 ? "" : " and " + (atRisk.size() - 1) + " more";
        return "Without " + node + ", the " + volume.describe() + more + " would have no quorum: "
                + (lacking.isEmpty() ? "it has too few replicas elsewhere" : lacking) + ". " + nextStep(volume, node);
    }

    private String whyLacking(VolumeSummary volume, Member member) {
        if (isGoing(member.node())) {
            return member.node() + " is drained, or was down while cordoned, and has not been uncordoned";
        }
        return member.leaving() ? member.describe() + " is being moved" : volume.describe(member);
    }

    private String nextStep(VolumeSummary volume, String node) {
        String mark = howToMark(node);
        if (!running.contains(node)) {
            return "Start " + node + ", or salvage or delete the volume." + (isComingBack(node) ? "" : mark);
        }
        if (hasFailedOn(volume, node)) {
            return "Repair its replica on " + node + ", or salvage or delete the volume." + mark;
        }
        Optional<Member> moved = displaced(volume, node).findFirst();
        if (moved.isEmpty()) {
            return "The drain goes on by itself once that has changed.";
        }
        String move = volume.refusal(moved.get(), Reason.EVACUATION_BLOCKED)
                .map(why -> "The drain goes on once that has changed, or its replica here is moved. " + why)
                .orElse("Its replica here is being moved, and then the drain goes on.");
        return move + (hasOneCopy(volume) ? mark : "");
    }

    private static String explainLost(String volume, String node) {
        return node + " has a replica of the volume " + volume + ", which is lost and not yet recovered. Run kubectl"
                + " keelson recover " + volume + ", or delete its Replicas if the data is not wanted."
                + howToMark(node);
    }

    private static String howToMark(String node) {
        return " If " + node + " comes back with its disks: kubectl label node " + node + " " + COMING_BACK + "=true";
    }

    private static Stream<Member> others(VolumeSummary volume, String node) {
        return volume.authority().members().stream()
                .filter(member -> !member.node().equals(node));
    }

    private static boolean hasOneCopy(VolumeSummary volume) {
        return volume.authority().spec().replicas() == 1;
    }

    private boolean isGoing(String node) {
        return released.contains(node) || orders(node).deleted();
    }

    private boolean isComingBack(String node) {
        return orders(node).drain().comingBack();
    }

    private NodeOrders orders(String node) {
        return nodes.getOrDefault(node, NodeOrders.NONE);
    }
}
