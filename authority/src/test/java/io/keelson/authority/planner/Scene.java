package io.keelson.authority.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.AttachmentReport;
import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Attachment;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Primary;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.Notice;
import io.keelson.authority.PeerState;
import io.keelson.authority.PlacementRules;
import io.keelson.authority.Position;
import io.keelson.authority.Proposal;
import io.keelson.authority.Quorums;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.ReplicaReport.Leadership;
import io.keelson.authority.SalvageOrder;
import io.keelson.authority.StoreState;
import io.keelson.authority.VoterChange;
import io.keelson.authority.maintenance.VolumeSummary;
import io.keelson.authority.plan.NodeFacts.DiskFacts;
import io.keelson.authority.plan.NodeOrders;
import io.keelson.authority.plan.NodeReports;
import io.keelson.authority.plan.Observation;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.Plan.Phase;
import io.keelson.authority.plan.PlannerSettings;
import io.keelson.authority.plan.Sightings;
import io.keelson.authority.plan.VolumeRequest;
import io.keelson.authority.plan.VolumeRequest.ReplicaRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// One volume among model agents, which do at once what the authority says. Nodes are `n1`, `n2` and so on.
///
/// `plan` runs the planner alone, `answer` the agents alone, and `settle` both until nothing changes.
final class Scene {
    static final long GIB = 1L << 30;

    /// The state of one replica's agent, for tests to set.
    static final class Store {
        StoreState state = StoreState.READY;
        String id;
        int run;
        long promised;
        Position position = Position.START;
        boolean torn;
        boolean full;
        long laterRevision;
        long electionMillis;
        /// Cannot reach the primary, though the API server hears it.
        boolean cutOff;
        /// How the primary sees it while it can be reached.
        PeerState progress = PeerState.IN_SYNC;
    }

    final Map<String, SceneNode> nodes = new TreeMap<>();
    final Map<String, NodeOrders> orders = new TreeMap<>();
    final Set<String> dead = new TreeSet<>();
    final Set<String> hiddenFromAttachment = new TreeSet<>();
    final Map<String, ReplicaRequest> requests = new TreeMap<>();
    final Map<String, ReplicaReport> reports = new TreeMap<>();
    final Map<String, HeldVolumeReport> heldVolumes = new TreeMap<>();
    final Map<String, List<String>> unreachablePeers = new TreeMap<>();
    final List<Authority> history = new ArrayList<>();
    final Family family = new Family();
    private final Map<String, Store> stores = new TreeMap<>();

    String name = "demo";
    String claim;
    long sizeBytes = GIB;
    int replicas = 3;
    Integer minReplicas;
    PlacementRules placement = PlacementRules.ANYWHERE;
    String attachTo;
    String promoted;
    SalvageOrder salvage;
    boolean deleting;
    String setup;
    VolumeRequest.Recovery recovery;

    int attachmentRun;
    Instant watchingSince = Instant.EPOCH;
    long firstWatchedEpoch;
    PeerState newStoreProgress = PeerState.IN_SYNC;
    Authority authority;
    Plan plan;
    private List<AttachmentReport> attachmentReports = List.of();
    private Instant now = Instant.parse("2030-01-01T00:00:00Z");
    /// How far the operator's wall clock is ahead.
    Duration clockError = Duration.ZERO;
    private Sightings<Long> sightings = newSightings();
    long passes;

    Scene(int nodeCount) {
        IntStream.rangeClosed(1, nodeCount).forEach(number -> node("n" + number, "", disk("d", 100 * GIB)));
    }

    /// Healthy, with the primary and the attachment on `n1` and the other replicas on the nodes after it.
    static Scene healthy(int nodeCount, int replicas) {
        var scene = new Scene(nodeCount);
        scene.replicas = replicas;
        scene.attachTo = "n1";
        assertThat(scene.settle().phase()).isEqualTo(Phase.HEALTHY);
        scene.pass(Duration.ofMinutes(1));
        return scene;
    }

    void label(String name, Map<String, String> labels) {
        nodes.get(name).labels = labels;
    }

    static DiskFacts disk(String id, long bytes) {
        return new DiskFacts(id, List.of(), bytes, bytes, 0, List.of());
    }

    void node(String name, String zone, DiskFacts... disks) {
        nodes.put(name, new SceneNode(name, zone, List.of(disks)));
    }

    void supports(String name, int protocolVersion) {
        nodes.get(name).version = protocolVersion;
    }

    /// The node's reports stay as they are, and the control plane still takes it for alive.
    void kill(String... names) {
        dead.addAll(List.of(names));
    }

    void expire(String... names) {
        Stream.of(names).forEach(name -> nodes.get(name).goneSince = now.plus(clockError));
    }

    void lose(String... names) {
        kill(names);
        expire(names);
    }

    void restart(String name) {
        dead.remove(name);
        nodes.get(name).goneSince = null;
        authority.members().stream()
                .filter(member -> member.node().equals(name))
                .forEach(member -> store(member).run++);
        attachmentRun += name.equals(attachTo) ? 1 : 0;
    }

    void pass(Duration time) {
        now = now.plus(time);
    }

    void restartOperator() {
        sightings = newSightings();
    }

    private Sightings<Long> newSightings() {
        return new Sightings<>(() -> Duration.between(Instant.EPOCH, now).toNanos());
    }

    Instant now() {
        return now;
    }

    Member on(String node) {
        return authority.members().stream()
                .filter(member -> member.node().equals(node))
                .findFirst()
                .orElseThrow();
    }

    Store store(String node) {
        return store(on(node));
    }

    Store store(Member member) {
        return stores.computeIfAbsent(member.replica(), replica -> {
            var store = new Store();
            store.id = "store-" + replica;
            store.progress = newStoreProgress;
            return store;
        });
    }

    /// Returns the identity that the request was put on.
    String ask(String node, ReplicaRequest request) {
        String replica = on(node).replica();
        requests.put(replica, request);
        return replica;
    }

    List<String> memberNodes() {
        return authority.members().stream().map(Member::node).toList();
    }

    List<String> voterNodes() {
        return authority.voters().stream()
                .map(voter -> authority.member(voter).orElseThrow().node())
                .toList();
    }

    String primaryNode() {
        return authority.primary() == null ? null : authority.primary().node();
    }

    Notice notice(ConditionType type) {
        return plan.condition(type).notice();
    }

    Observation observe() {
        return new Observation(
                "cluster",
                name,
                authority,
                new VolumeRequest(
                        sizeBytes,
                        replicas,
                        minReplicas,
                        placement,
                        claim,
                        attachTo,
                        promoted,
                        salvage,
                        requests,
                        deleting,
                        family.request(),
                        setup,
                        recovery),
                List.copyOf(reports.values()),
                attachmentReports,
                nodes.values().stream().map(node -> node.facts(orders)).toList(),
                new NodeReports(List.copyOf(heldVolumes.values()), unreachablePeers, watchingSince, firstWatchedEpoch),
                now.plus(clockError),
                sightings,
                new SplittableRandom(passes),
                PlannerSettings.defaults());
    }

    void cordon(String node) {
        orders.put(node, new NodeOrders(NodeOrders.Use.OPEN, Map.of(), List.of(), true, false));
    }

    /// As maintenance sees it, if it is attached and serves.
    VolumeSummary summary() {
        return new VolumeSummary(plan, null);
    }

    Plan plan() {
        passes++;
        plan = VolumePlanner.plan(observe());
        if (!Objects.equals(authority, plan.authority())) {
            Invariants.checkStep(authority, plan.authority(), history);
            history.add(plan.authority());
        }
        authority = plan.authority();
        family.filledAt = plan.filledAt() == null ? family.filledAt : plan.filledAt();
        plan.destroy().forEach(requests::remove);
        plan.destroy().forEach(reports::remove);
        return plan;
    }

    /// Lets no time pass.
    Plan settle() {
        for (int round = 0; round < 100; round++) {
            Authority before = authority;
            answer();
            if (Objects.equals(plan().authority(), before)) {
                return plan;
            }
        }
        throw new AssertionError("the authority never stops changing: " + plan.events());
    }

    /// Settles again whenever the plan asks to be looked at, for this long.
    Plan run(Duration time) {
        Instant end = now.plus(time);
        while (settle().lookAgainIn() != null && !now.plus(plan.lookAgainIn()).isAfter(end)) {
            pass(plan.lookAgainIn());
        }
        now = end;
        return settle();
    }

    void answer() {
        if (authority != null) {
            authority.members().stream()
                    .filter(member -> !dead.contains(member.node()))
                    .forEach(this::answer);
            answerForAttachment();
        }
    }

    void answer(Member member) {
        Store store = store(member);
        boolean ready = store.state == StoreState.READY;
        store.promised = ready ? Math.max(store.promised, authority.epoch()) : store.promised;
        String incarnation = "run-" + store.run;
        boolean leads = ready && new Primary(member.replica(), member.node(), incarnation).equals(authority.primary());
        boolean complete = ready && member.storeId() != null && store.progress != PeerState.REBUILDING;
        boolean complains = authority.primary() != null && !leads && (store.cutOff || dead.contains(primaryNode()));
        reports.put(
                member.replica(),
                new ReplicaReport(
                        authority.volumeId(),
                        member.replica(),
                        incarnation,
                        store.state,
                        "",
                        ready ? store.id : null,
                        ready ? store.promised : 0,
                        store.electionMillis,
                        complete ? store.position : null,
                        store.torn,
                        complains ? authority.epoch() : 0,
                        store.laterRevision,
                        0,
                        store.full,
                        leads ? family.lead(authority, lead(member)) : null));
    }

    private Leadership lead(Member primary) {
        Map<String, PeerState> peers = new TreeMap<>();
        Set<String> absent = new TreeSet<>();
        for (Member member : authority.members()) {
            Store store = store(member);
            boolean away = dead.contains(member.node()) || store.state != StoreState.READY;
            if (away || member.storeId() == null || (store.cutOff && !member.equals(primary))) {
                absent.add(member.replica());
            }
            peers.put(member.replica(), absent.contains(member.replica()) ? PeerState.UNREACHABLE : store.progress);
        }
        long inSync = authority.voters().stream()
                .filter(voter -> peers.get(voter) == PeerState.IN_SYNC)
                .count();
        Proposal proposal = VoterChange.next(authority, primary.replica(), peers, absent)
                .map(voters -> new Proposal(authority.epoch(), authority.membershipVersion(), voters))
                .orElse(null);
        peers.remove(primary.replica());
        boolean serving = inSync >= Quorums.write(authority.voters().size(), authority.minReplicas());
        return new Leadership(authority.epoch(), serving, peers, proposal, null);
    }

    private void answerForAttachment() {
        Attachment attachment = authority.attachment();
        if (attachment == null || dead.contains(attachment.node())) {
            return;
        }
        List<String> unreachable = Stream.concat(dead.stream(), hiddenFromAttachment.stream())
                .sorted()
                .toList();
        boolean complains = primaryNode() != null && unreachable.contains(primaryNode());
        attachmentReports = List.of(new AttachmentReport(
                authority.volumeId(),
                attachment.id(),
                "run-" + attachmentRun,
                authority.ledEpoch() + 1,
                primaryNode() == null || complains ? 0 : authority.epoch(),
                complains ? authority.epoch() : 0,
                complains ? unreachable : List.of()));
    }

    /// Has the primary report a proposal of the test's choosing.
    void propose(long epoch, long membershipVersion, List<String> voters) {
        reports.compute(
                authority.primary().replica(),
                (replica, old) -> new ReplicaReport(
                        old.volumeId(),
                        replica,
                        old.incarnation(),
                        old.state(),
                        "",
                        old.storeId(),
                        old.promisedEpoch(),
                        old.electionMillis(),
                        old.position(),
                        false,
                        0,
                        0,
                        0,
                        false,
                        new Leadership(
                                authority.epoch(),
                                true,
                                old.leadership().peers(),
                                new Proposal(epoch, membershipVersion, voters),
                                null)));
    }
}
