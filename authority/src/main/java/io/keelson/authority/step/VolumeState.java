package io.keelson.authority.step;

import static java.util.Collections.unmodifiableMap;

import io.keelson.authority.Ancestry;
import io.keelson.authority.AttachmentReport;
import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Attachment;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Primary;
import io.keelson.authority.Authority.Spec;
import io.keelson.authority.Lineage;
import io.keelson.authority.Memory;
import io.keelson.authority.Memory.Backoff;
import io.keelson.authority.Memory.Election;
import io.keelson.authority.PeerState;
import io.keelson.authority.Position;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.ReplicaReport.Leadership;
import io.keelson.authority.StoreState;
import io.keelson.authority.plan.NodeFacts;
import io.keelson.authority.plan.NodeOrders;
import io.keelson.authority.plan.Observation;
import io.keelson.authority.plan.PlannerSettings;
import io.keelson.authority.plan.VolumeRequest;
import io.keelson.authority.plan.VolumeRequest.ReplicaRequest;
import io.keelson.authority.step.Decision.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/// One volume as a [Step] sees it: the facts, looked up against the authority as earlier steps have left it.
///
/// @param observed the authority that the steps began from
/// @param stamp random, for the next revision
/// @param filledAt as in [Plan]
public record VolumeState(
        Observation observation,
        Authority observed,
        int stamp,
        Authority authority,
        Map<String, ReplicaReport> reportsByReplica,
        Map<String, NodeFacts> nodesByName,
        @Nullable Position filledAt) {
    /// How long a new volume waits for all its stores, before it starts with `minReplicas` of them.
    public static final Duration CREATION_WAIT = Duration.ofSeconds(10);

    /// Any working election is over well within this. A backoff starts over when no attempt was due for this long.
    public static final Duration SETTLING_TIME = Duration.ofSeconds(5);

    public static VolumeState of(Observation observation, Authority observed) {
        Map<String, ReplicaReport> reports = new TreeMap<>();
        observation.replicas().stream()
                .filter(report -> report.volumeId().equals(observed.volumeId()))
                .forEach(report -> reports.put(report.replica(), report));
        Map<String, NodeFacts> nodes = new TreeMap<>();
        observation.nodes().forEach(node -> nodes.put(node.name(), node));
        int stamp = observation.random().nextInt();
        Position filledAt = observation.request().lineage().filledAt();
        return new VolumeState(
                observation, observed, stamp, observed, unmodifiableMap(reports), unmodifiableMap(nodes), filledAt);
    }

    /// A volume that has no authority yet. It starts from revision 0, which is never written.
    public static VolumeState blank(Observation seen, String clusterId, String volumeId, Spec spec, Lineage lineage) {
        var blank = new Authority(
                AuthorityEditor.formatFor(lineage),
                clusterId,
                volumeId,
                seen.volumeName(),
                0,
                spec,
                0,
                null,
                List.of(),
                List.of(),
                0,
                spec.minReplicas(),
                null,
                List.of(),
                Authority.OLDEST_PROTOCOL_VERSION,
                Memory.EMPTY,
                lineage);
        return of(seen, blank);
    }

    public VolumeState after(Decision decision) {
        List<Decision.Change> changes = decision.each(Decision.Change.class).toList();
        if (changes.isEmpty()) {
            return this;
        }
        var editor = new AuthorityEditor(authority);
        var reports = new TreeMap<>(reportsByReplica);
        Position filled = filledAt;
        for (Decision.Change change : changes) {
            editor.apply(change, nowMillis());
            if (change instanceof Decision.MoveMember(var member)) {
                reports.remove(member.replica());
            } else if (change instanceof Decision.MarkFilled(var position)) {
                filled = position;
            }
        }
        return new VolumeState(
                observation, observed, stamp, editor.build(), unmodifiableMap(reports), nodesByName, filled);
    }

    /// The authority to write. It has a new revision only if it differs from the observed one.
    public Authority toWrite() {
        var editor = new AuthorityEditor(authority);
        Ancestry ancestry = observed.memory().ancestry();
        if (observed.revision() > 0
                && editor.build(observed.revision(), ancestry).equals(observed)) {
            return observed;
        }
        long revision = authority.revision() + 1;
        long led = authority.primary() != null ? epoch() : observed.ledEpoch();
        return editor.build(revision, ancestry.after(revision - observed.revision(), stamp, led));
    }

    public VolumeRequest request() {
        return observation.request();
    }

    public PlannerSettings settings() {
        return observation.settings();
    }

    public long nowMillis() {
        return observation.now().toEpochMilli();
    }

    public String volumeId() {
        return authority.volumeId();
    }

    public int minReplicas() {
        return authority.minReplicas();
    }

    public long epoch() {
        return authority.epoch();
    }

    public Memory memory() {
        return authority.memory();
    }

    public Election election() {
        return memory().election();
    }

    public Lineage lineage() {
        return authority.lineage();
    }

    public Spec spec() {
        return authority.spec();
    }

    public List<Member> members() {
        return authority.members();
    }

    public List<String> voters() {
        return authority.voters();
    }

    public Optional<Member> member(String replica) {
        return authority.member(replica);
    }

    public boolean isVoter(Member member) {
        return voters().contains(member.replica());
    }

    public boolean isPrimary(Member member) {
        Primary primary = authority.primary();
        return primary != null && primary.replica().equals(member.replica());
    }

    public boolean isAttachedTo(String node) {
        return attachedNode().equals(Optional.of(node));
    }

    public List<Member> membersWhere(Predicate<Member> test) {
        return members().stream().filter(test).toList();
    }

    public List<Member> votersWhere(Predicate<Member> test) {
        return membersWhere(member -> isVoter(member) && test.test(member));
    }

    public List<Member> votingMembers() {
        return membersWhere(this::isVoter);
    }

    /// The members that count towards `spec.replicas`.
    public List<Member> staying() {
        return membersWhere(member -> !member.leaving());
    }

    public Collection<ReplicaReport> reports() {
        return reportsByReplica.values();
    }

    public Collection<NodeFacts> nodes() {
        return nodesByName.values();
    }

    public Optional<NodeFacts> node(String name) {
        return Optional.ofNullable(nodesByName.get(name));
    }

    /// The disk that holds the member's store, if its node still lists that.
    public Optional<NodeFacts.DiskFacts> disk(Member member) {
        return node(member.node()).flatMap(node -> node.disk(member.disk()));
    }

    public boolean alive(String node) {
        return node(node).filter(NodeFacts::alive).isPresent();
    }

    public NodeOrders orders(String node) {
        return node(node).map(NodeFacts::orders).orElse(NodeOrders.NONE);
    }

    /// Its node may soon go away. That is no harm to a primary whose client goes with it.
    public boolean departing(Member member) {
        return orders(member.node()).cordoned() && !isAttachedTo(member.node());
    }

    public Optional<ReplicaReport> report(Member member) {
        return Optional.ofNullable(reportsByReplica.get(member.replica()));
    }

    /// A member that has not reported yet counts as opening.
    public StoreState storeState(Member member) {
        return report(member).map(ReplicaReport::state).orElse(StoreState.OPENING);
    }

    /// The member's report, if it speaks for the recorded store and that store is open (A6).
    public Optional<ReplicaReport> readyReport(Member member) {
        return report(member)
                .filter(report -> report.state() == StoreState.READY)
                .filter(report -> member.storeId() != null && member.storeId().equals(report.storeId()));
    }

    public boolean isOpen(Member member) {
        return readyReport(member).isPresent();
    }

    /// Its node is alive, and its store open.
    public boolean isRunning(Member member) {
        return alive(member.node()) && isOpen(member);
    }

    /// The store has answered that its data is gone, or never counts again.
    public boolean lost(Member member) {
        StoreState state = storeState(member);
        boolean gone = state == StoreState.LOST || state == StoreState.DAMAGED || state == StoreState.RETIRED;
        return gone || Member.NO_STORE.equals(member.storeId());
    }

    public Optional<Member> primary() {
        return members().stream().filter(this::isPrimary).findFirst();
    }

    public boolean isOfNamedIncarnation(ReplicaReport report) {
        Primary named = authority.primary();
        return named != null && named.incarnation().equals(report.incarnation());
    }

    /// What the named primary last said of this epoch. It stays as it is when that primary dies.
    public Optional<Leadership> leadership() {
        return primary()
                .flatMap(this::readyReport)
                .filter(this::isOfNamedIncarnation)
                .map(ReplicaReport::leadership)
                .filter(leadership -> leadership.epoch() == epoch());
    }

    /// How the primary sees a member; absent if there is no word of that.
    public Optional<PeerState> peerState(Member member) {
        return leadership()
                .map(said ->
                        isPrimary(member) ? PeerState.IN_SYNC : said.peers().get(member.replica()));
    }

    /// The data connections know that better than the control plane.
    public boolean primaryReaches(Member member) {
        return peerState(member).orElse(PeerState.UNREACHABLE) != PeerState.UNREACHABLE;
    }

    public boolean inSync(Member member) {
        return isOpen(member) && peerState(member).equals(Optional.of(PeerState.IN_SYNC));
    }

    public Optional<String> attachedNode() {
        return authority.attachedNode();
    }

    public Optional<AttachmentReport> attachmentReport() {
        Attachment attachment = authority.attachment();
        return observation.attachments().stream()
                .filter(report -> report.volumeId().equals(volumeId()))
                .filter(report -> attachment != null && attachment.id().equals(report.attachmentId()))
                .findFirst();
    }

    public ReplicaRequest requestFor(String replica) {
        return request().replicaRequests().getOrDefault(replica, ReplicaRequest.NONE);
    }

    public boolean askedToGo(Member member) {
        ReplicaRequest asked = requestFor(member.replica());
        return asked.replace() || asked.delete();
    }

    public boolean promoted(Member member) {
        return member.replica().equals(request().promoted()) && memory().lapsedPromotion() == null;
    }

    /// Whether the node's agent is new enough for this volume.
    public boolean canServeOn(NodeFacts node) {
        return node.protocolVersion() >= Math.max(authority.protocolVersion(), Authority.OLDEST_PROTOCOL_VERSION)
                && node.authorityFormat() >= observed.format();
    }

    public boolean isEvacuated(Member member) {
        return orders(member.node()).evacuates(member);
    }

    public boolean isFull(Member member) {
        return readyReport(member).filter(ReplicaReport::full).isPresent();
    }

    /// Whether writes can go on under a primary that has room.
    public boolean enoughHaveRoom() {
        return Member.countNodes(votersWhere(voter -> inSync(voter) && !isFull(voter)).stream()) >= minReplicas();
    }

    /// Another that is in sync stays on its node: a lost store may return to a node to which one has moved (A10).
    public boolean sharesNode(Member member) {
        return staying().stream()
                .anyMatch(other -> !other.equals(member) && other.node().equals(member.node()) && inSync(other));
    }

    /// Whether members may be told to leave. Without a primary nobody knows which copies are good.
    public boolean mayDismiss() {
        return epoch() == 0 || leadership().isPresent();
    }

    /// It runs, and its store has a position.
    public boolean isComplete(Member member) {
        return alive(member.node())
                && readyReport(member).map(ReplicaReport::position).isPresent();
    }

    /// Whether its log lacks a part of the source, though the volume counts as filled (S6). That is no state that the
    /// volume ever had, so no salvage may go back to it.
    public boolean isHalfFilled(Member member) {
        Position position = readyReport(member).map(ReplicaReport::position).orElse(null);
        boolean filled = lineage().filling().isEmpty();
        return filled && position != null && filledAt != null && position.compareTo(filledAt) < 0;
    }

    /// A new volume's stores open within moments of each other, so one write can record them all.
    public Wait firstStores() {
        boolean opening = members().stream().anyMatch(member -> storeState(member) == StoreState.OPENING);
        return epoch() == 0 && opening ? sinceElection(CREATION_WAIT) : new Wait(0);
    }

    /// A wait from a stored time that this operator must have seen go by, as before it retires a replica.
    public Wait watch(long sinceMillis, Duration length) {
        return new Wait(
                length.minus(observation.sightings().watched(sinceMillis)).toMillis());
    }

    /// A wait that holds up I/O or a message, so the time before this operator's start counts too.
    public Wait pause(long sinceMillis, Duration length) {
        Instant began =
                observation.sightings().began(sinceMillis, Instant.ofEpochMilli(sinceMillis), observation.now());
        return new Wait(length.toMillis() - (nowMillis() - began.toEpochMilli()));
    }

    public Wait sinceElection(Duration length) {
        return pause(election().startedMillis(), length);
    }

    /// Waits out a backoff, and then gives `attempt` the backoff that counts it.
    public Decision afterBackoff(
            Backoff backoff, Duration first, Duration longest, Function<Backoff, Decision> attempt) {
        Duration delay = backoff.delay(first, longest);
        boolean settled = pause(backoff.lastMillis(), delay.plus(SETTLING_TIME)).leftMillis() < 0;
        return pause(backoff.lastMillis(), delay)
                .then(() -> attempt.apply(new Backoff(settled ? 1 : backoff.attempts() + 1, nowMillis())));
    }
}
