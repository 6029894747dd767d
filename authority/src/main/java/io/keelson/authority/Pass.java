package io.keelson.authority;

import io.keelson.authority.Authority.Attachment;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Primary;
import io.keelson.authority.Memory.Backoff;
import io.keelson.authority.Plan.ConditionType;
import io.keelson.authority.ReplicaReport.Leadership;
import io.keelson.authority.VolumeRequest.ReplicaRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/// One run of the planner: the facts, looked up against the draft as it stands, and what there is to tell.
final class Pass {
    final Observation observation;
    final VolumeRequest request;
    final PlannerSettings settings;
    final long nowMillis;
    final Authority observed;
    final Draft draft;

    final List<Notice> events = new ArrayList<>();
    final Map<String, Notice> refusals = new TreeMap<>();

    /// As in [Plan].
    @Nullable
    Position filledAt;

    private final Map<ConditionType, Notice> obstacles = new HashMap<>();
    private final Map<String, ReplicaReport> reports = new TreeMap<>();
    private final Map<String, NodeFacts> nodes = new TreeMap<>();
    private long soonestTimerMillis = Long.MAX_VALUE;

    Pass(Observation observation, Authority observed) {
        this.observation = observation;
        this.observed = observed;
        request = observation.request();
        settings = observation.settings();
        filledAt = request.lineage().filledAt();
        nowMillis = observation.now().toEpochMilli();
        draft = new Draft(observed, observation.random().nextInt());
        observation.replicas().stream()
                .filter(report -> report.volumeId().equals(observed.volumeId()))
                .forEach(report -> reports.put(report.replica(), report));
        observation.nodes().forEach(node -> nodes.put(node.name(), node));
    }

    Collection<NodeFacts> nodes() {
        return nodes.values();
    }

    Optional<NodeFacts> node(String name) {
        return Optional.ofNullable(nodes.get(name));
    }

    /// The disk that holds the member's store, if its node still lists that.
    Optional<NodeFacts.DiskFacts> disk(Member member) {
        return node(member.node()).flatMap(node -> node.disk(member.disk()));
    }

    boolean alive(String node) {
        return node(node).filter(NodeFacts::alive).isPresent();
    }

    NodeOrders orders(String node) {
        return node(node).map(NodeFacts::orders).orElse(NodeOrders.NONE);
    }

    /// Its node may soon go away. That is no harm to a primary whose client goes with it.
    boolean departing(Member member) {
        return orders(member.node()).cordoned() && !draft.isAttachedTo(member.node());
    }

    Collection<ReplicaReport> reports() {
        return reports.values();
    }

    Optional<ReplicaReport> report(Member member) {
        return Optional.ofNullable(reports.get(member.replica()));
    }

    /// For a member that has left the node which made it.
    void forgetReport(Member member) {
        reports.remove(member.replica());
    }

    /// A member that has not reported yet counts as opening.
    StoreState storeState(Member member) {
        return report(member).map(ReplicaReport::state).orElse(StoreState.OPENING);
    }

    /// The member's report, if it speaks for the recorded store and that store is open (A6).
    Optional<ReplicaReport> readyReport(Member member) {
        return report(member)
                .filter(report -> report.state() == StoreState.READY)
                .filter(report -> member.storeId() != null && member.storeId().equals(report.storeId()));
    }

    /// The store has answered that its data is gone, or never counts again.
    boolean lost(Member member) {
        StoreState state = storeState(member);
        return state == StoreState.LOST
                || state == StoreState.DAMAGED
                || state == StoreState.RETIRED
                || Reinstatement.NO_STORE.equals(member.storeId());
    }

    Optional<Member> primary() {
        return draft.members.stream().filter(draft::isPrimary).findFirst();
    }

    /// What the named primary last said of this epoch. It stays as it is when that primary dies.
    Optional<Leadership> leadership() {
        Primary named = draft.primary;
        return primary()
                .flatMap(this::readyReport)
                .filter(report -> named != null && named.incarnation().equals(report.incarnation()))
                .map(ReplicaReport::leadership)
                .filter(leadership -> leadership.epoch() == draft.epoch);
    }

    /// How the primary sees a member; absent if there is no word of that.
    Optional<PeerState> peerState(Member member) {
        return leadership()
                .map(leadership -> draft.isPrimary(member)
                        ? PeerState.IN_SYNC
                        : leadership.peers().get(member.replica()));
    }

    boolean inSync(Member member) {
        return readyReport(member).isPresent() && peerState(member).equals(Optional.of(PeerState.IN_SYNC));
    }

    Optional<String> attachedNode() {
        return Optional.ofNullable(draft.attachment).map(Attachment::node);
    }

    Optional<AttachmentReport> attachmentReport() {
        Attachment attachment = draft.attachment;
        return observation.attachments().stream()
                .filter(report -> report.volumeId().equals(observed.volumeId()))
                .filter(report -> attachment != null && attachment.id().equals(report.attachmentId()))
                .findFirst();
    }

    ReplicaRequest requestFor(String replica) {
        return request.replicaRequests().getOrDefault(replica, ReplicaRequest.NONE);
    }

    boolean askedToGo(Member member) {
        ReplicaRequest asked = requestFor(member.replica());
        return asked.replace() || asked.delete();
    }

    boolean promoted(Member member) {
        return member.replica().equals(request.promoted()) && draft.lapsedPromotion == null;
    }

    /// Whether this operator has seen `wait` go by since a stored time, as it must before it retires a replica. If not,
    /// the plan asks to be made again when it has.
    boolean watchedFor(long sinceMillis, Duration wait) {
        return isOver(wait.minus(observation.sightings().watched(sinceMillis)).toMillis());
    }

    /// Like [#watchedFor], for a wait that holds up I/O or a message: the time before this operator's start counts too.
    boolean pauseOver(long sinceMillis, Duration wait) {
        return isOver(wait.toMillis() - ageMillis(sinceMillis));
    }

    private long ageMillis(long sinceMillis) {
        Instant began =
                observation.sightings().began(sinceMillis, Instant.ofEpochMilli(sinceMillis), observation.now());
        return nowMillis - began.toEpochMilli();
    }

    private boolean isOver(long leftMillis) {
        if (leftMillis > 0) {
            soonestTimerMillis = Math.min(soonestTimerMillis, leftMillis);
        }
        return leftMillis <= 0;
    }

    /// The backoff after one more attempt, or nothing if it is too early for one.
    Optional<Backoff> attempt(Backoff backoff, Duration first, Duration longest) {
        Duration delay = backoff.delay(first, longest);
        if (!pauseOver(backoff.lastMillis(), delay)) {
            return Optional.empty();
        }
        boolean calm =
                ageMillis(backoff.lastMillis()) > delay.plus(settings.calm()).toMillis();
        return Optional.of(new Backoff(calm ? 1 : backoff.attempts() + 1, nowMillis));
    }

    Optional<Duration> soonestTimer() {
        return soonestTimerMillis == Long.MAX_VALUE
                ? Optional.empty()
                : Optional.of(Duration.ofMillis(soonestTimerMillis));
    }

    /// Makes a condition false. The first obstacle of each type is the one shown.
    void obstruct(ConditionType type, Notice notice) {
        obstacles.putIfAbsent(type, notice);
    }

    Optional<Notice> obstacle(ConditionType type) {
        return Optional.ofNullable(obstacles.get(type));
    }
}
