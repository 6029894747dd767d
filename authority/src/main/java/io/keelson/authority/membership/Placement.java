package io.keelson.authority.membership;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.ByteSize;
import io.keelson.authority.Notice;
import io.keelson.authority.PlacementRules;
import io.keelson.authority.Reason;
import io.keelson.authority.StoreState;
import io.keelson.authority.plan.NodeFacts;
import io.keelson.authority.plan.NodeFacts.DiskFacts;
import io.keelson.authority.plan.NodeFacts.KeptStore;
import io.keelson.authority.plan.NodeOrders;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.VolumeState;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Where the next replica goes.
///
/// @param replaced the member whose place the new replica takes
/// @param onlyNode the node that a person asked for
record Placement(
        VolumeState volume,
        @Nullable Member replaced,
        @Nullable String onlyNode) {
    /// Volumes are thin, so a new replica needs no more free space than this, or a tenth of a small disk.
    private static final long STARTING_SPACE_BYTES = 1L << 30;

    record Site(NodeFacts node, DiskFacts disk) {}

    static boolean withinOvercommit(VolumeState volume, DiskFacts disk, long moreBytes) {
        long keptBytes = disk.keptStores().stream().mapToLong(KeptStore::bytes).sum();
        double limitBytes = disk.capacityBytes() * (volume.settings().overcommitPercent() / 100.0);
        return (double) disk.provisionedBytes() + keptBytes + moreBytes <= limitBytes;
    }

    Optional<Site> best() {
        String attachTo = volume.request().attachTo();
        String preferred =
                attachTo != null ? attachTo : volume.request().placement().preferredNode();
        return sites().min(Comparator.comparing(
                        (Site site) -> site.node().orders().cordoned())
                .thenComparing(site -> holdsOldStore(site.node()))
                .thenComparing(site -> !site.node().name().equals(preferred))
                .thenComparingLong(site -> replicasInZone(site.node().zone()))
                // Thin replicas that are still empty count, or a burst of new volumes would all choose one disk.
                .thenComparingLong(
                        site -> site.disk().provisionedBytes() - site.disk().freeBytes())
                .thenComparing(site -> site.node().name())
                .thenComparing(site -> site.disk().id()));
    }

    long nodesWithRoom() {
        return sites().map(site -> site.node().name()).distinct().count();
    }

    /// Makes a learner at the site.
    ///
    /// @param chosen an identity that has no [Identities#problem]; absent to have one generated
    Decision.AddMember learner(Site site, @Nullable String chosen) {
        String identity = chosen == null ? Identities.generate(volume) : chosen;
        var member = new Member(identity, site.node().name(), site.disk().id(), null, false, null);
        return new Decision.AddMember(member, chosen == null ? null : Identities.fingerprint(chosen));
    }

    static Decision announced(Decision.AddMember added) {
        return added.and(Decision.event(
                Reason.REPLICA_PLACED, "Placed replica " + added.member().describe() + "."));
    }

    /// Says what is lacking, after `context` has said for what.
    Notice shortage(String context) {
        List<NodeFacts> full = openNodes()
                .filter(node -> allowedDisks(node).noneMatch(this::hasRoom))
                .toList();
        return full.isEmpty()
                ? tooFewNodes(context)
                : Reason.TOO_LITTLE_SPACE.because(context + ": " + whyNoRoom(full));
    }

    /// A disk that cannot be measured has no capacity. One that fails later has no free space, just like a full one.
    private String whyNoRoom(List<NodeFacts> full) {
        for (NodeFacts node : full) {
            String subject = "each disk of " + node.name() + " that could take a replica ";
            String look = " To see which, run kubectl describe knode " + node.name() + ". ";
            if (allowedDisks(node).allMatch(disk -> disk.capacityBytes() == 0)) {
                return subject + "is missing, has failed or is starting." + look
                        + "Repair it, or add a disk or a node.";
            }
            if (allowedDisks(node).allMatch(disk -> disk.freeBytes() == 0)) {
                return subject + "is full, has failed or hangs." + look + "Repair it if it is broken. "
                        + howToMakeRoom(List.of(node));
            }
        }
        return "no disk of " + full.stream().map(NodeFacts::name).collect(Collectors.joining(", ")) + " has room for "
                + ByteSize.describe(volume.spec().sizeBytes()) + " within the overcommit limit of "
                + volume.settings().overcommitPercent() + "%. " + howToMakeRoom(full);
    }

    private Notice tooFewNodes(String context) {
        Optional<String> hint = whyNoNode();
        if (hint.isPresent() || onlyNode == null) {
            return Reason.TOO_FEW_NODES.because(context + ": each replica needs a running node of its own"
                    + hint.orElse(". Add a node, or start one that is down."));
        }
        return volume.node(onlyNode).isEmpty()
                ? Reason.UNKNOWN_NODE.because(context + ": there is no storage node " + onlyNode + ". Name another.")
                : Reason.UNUSABLE_NODE.because(context + ": " + onlyNode
                        + " is down, runs too old an agent, or has a replica of this volume. Name another node.");
    }

    /// Completes "each replica needs a running node of its own", if a taint, a selector or an order rules a node out.
    private Optional<String> whyNoNode() {
        Stream<String> closed = freeNodes().filter(Placement::isClosed).map(node -> ", and " + howToOpen(node));
        Stream<String> unsuited = freeNodes()
                .filter(node -> !suits(node))
                .map(node -> " with " + volume.request().placement().describe() + ", unlike " + node.name()
                        + ". Add such a node, give one what it lacks, or change the selectors.");
        Stream<String> drained = makesWayForDrain()
                ? Stream.of(" that is not being drained. Add or uncordon one.")
                : vacantNodes()
                        .filter(node -> node.orders().drain().mayEndTheMachine())
                        .map(node -> ", and " + node.name() + " is drained. Uncordon it, or add a node.");
        return closed.findFirst().or(unsuited::findFirst).or(drained::findFirst);
    }

    private static boolean isClosed(NodeFacts node) {
        return !node.disks().isEmpty()
                && node.disks().stream().noneMatch(disk -> node.orders().useOf(disk.id()) == NodeOrders.Use.OPEN);
    }

    private static String howToOpen(NodeFacts node) {
        String taint = node.orders().taint();
        return taint == null
                ? node.name() + " is closed to new replicas. Add a node, or run kubectl keelson evacuate --undo "
                        + node.name() + "."
                : node.name() + " has the taint " + taint
                        + ". Add a node, or tolerate that in the chart's agent.tolerations.";
    }

    private static String howToMakeRoom(List<NodeFacts> full) {
        return full.stream()
                .flatMap(Placement::keptStores)
                .max(Comparator.comparingLong(KeptStore::bytes).thenComparing(KeptStore::replica))
                .map(kept -> "Delete the retired Replica " + kept.replica() + " to free its space, or add a disk.")
                .orElse("Free some space, or add a disk or a node.");
    }

    private Stream<Site> sites() {
        return openNodes()
                .flatMap(node -> allowedDisks(node).filter(this::hasRoom).map(disk -> new Site(node, disk)));
    }

    /// None, on a node that only attaches volumes.
    private Stream<DiskFacts> allowedDisks(NodeFacts node) {
        PlacementRules rules = volume.request().placement();
        return node.disks().stream()
                .filter(_ -> node.labels()
                        .entrySet()
                        .containsAll(rules.nodeSelector().entrySet()))
                .filter(disk -> disk.tags().containsAll(rules.diskSelector())
                        && !disk.tags().contains(PlacementRules.CLOSED_TAG))
                .filter(disk -> node.orders().useOf(disk.id()) == NodeOrders.Use.OPEN);
    }

    private Stream<NodeFacts> openNodes() {
        return freeNodes().filter(this::suits);
    }

    private boolean suits(NodeFacts node) {
        return allowedDisks(node).findAny().isPresent();
    }

    private Stream<NodeFacts> freeNodes() {
        return vacantNodes().filter(node -> !node.orders().drain().mayEndTheMachine());
    }

    private Stream<NodeFacts> vacantNodes() {
        return volume.nodes().stream()
                .filter(node -> onlyNode == null || onlyNode.equals(node.name()))
                .filter(node -> node.alive() && volume.canServeOn(node))
                .filter(node -> !(node.orders().drain().begun() && makesWayForDrain()))
                .filter(node -> volume.authority().membersOn(node.name()).allMatch(this::givesWay));
    }

    private boolean makesWayForDrain() {
        return replaced != null && volume.orders(replaced.node()).displaces(replaced);
    }

    /// A broken store shares its node with its replacement, or a cluster with no spare node could never heal. So does
    /// one whose disk alone is being evacuated.
    private boolean givesWay(Member member) {
        if (replaced == null) {
            return false;
        }
        boolean sameLine = member.replica().equals(replaced.replica())
                || volume.authority().replacements(member.replica()).contains(replaced.replica());
        return sameLine
                && (volume.lost(member) || volume.storeState(member) == StoreState.FAILED || changesDisk(member));
    }

    private boolean changesDisk(Member member) {
        return volume.isEvacuated(member)
                && volume.node(member.node()).filter(this::suits).isPresent();
    }

    private boolean hasRoom(DiskFacts disk) {
        long sizeBytes = volume.spec().sizeBytes();
        long startingBytes = Math.min(sizeBytes, Math.clamp(disk.capacityBytes() / 10, 1, STARTING_SPACE_BYTES));
        return disk.freeBytes() >= startingBytes && withinOvercommit(volume, disk, sizeBytes);
    }

    private boolean holdsOldStore(NodeFacts node) {
        return volume.authority().membersOn(node.name()).anyMatch(member -> !changesDisk(member))
                || keptStores(node).map(KeptStore::volumeId).anyMatch(volume.volumeId()::equals);
    }

    private long replicasInZone(String zone) {
        return volume.staying().stream()
                .filter(member -> !member.equals(replaced))
                .flatMap(member -> volume.node(member.node()).stream())
                .filter(node -> node.zone().equals(zone))
                .count();
    }

    private static Stream<KeptStore> keptStores(NodeFacts node) {
        return node.disks().stream().flatMap(disk -> disk.keptStores().stream());
    }
}
