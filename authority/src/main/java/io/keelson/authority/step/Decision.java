package io.keelson.authority.step;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Attachment;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Primary;
import io.keelson.authority.Authority.Retirement;
import io.keelson.authority.Authority.Spec;
import io.keelson.authority.Lineage;
import io.keelson.authority.Memory.Backoff;
import io.keelson.authority.Memory.Election;
import io.keelson.authority.Notice;
import io.keelson.authority.Position;
import io.keelson.authority.Reason;
import io.keelson.authority.SalvageOrder;
import io.keelson.authority.plan.Plan.ConditionType;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// What a [Step] decides: changes to the authority, things to tell a person, and when to look again.
public sealed interface Decision {
    /// Several decisions, in order.
    record All(List<Decision> parts) implements Decision {}

    /// Something that a change did.
    record Event(Notice notice) implements Decision {}

    /// Makes a condition false. The first of each type is the one shown.
    record Obstacle(ConditionType type, Notice notice) implements Decision {}

    /// Why a request on a replica is not carried out.
    record Refusal(String replica, Notice notice) implements Decision {}

    /// Unless it is over, the plan asks to be made again when it is.
    record Wait(long leftMillis) implements Decision {
        public boolean over() {
            return leftMillis <= 0;
        }

        public Decision then(Supplier<Decision> next) {
            return over() ? next.get() : this;
        }
    }

    /// What [VolumeState#after] applies.
    sealed interface Change extends Decision {}

    /// Raises the epoch and names no primary.
    record BeginEpoch(Election election) implements Change {}

    /// Starts the clock of a volume that has no epoch yet.
    record AwaitStores(long sinceMillis) implements Change {}

    record NamePrimary(Primary primary) implements Change {}

    record Attach(@Nullable Attachment attachment) implements Change {}

    /// @param minReplicas the value in force
    record GrantSpec(Spec spec, int minReplicas) implements Change {}

    record RaiseVersion(int protocolVersion) implements Change {}

    record InstallVoters(List<String> voters) implements Change {}

    record RefuseProposal() implements Change {}

    /// @param fingerprint that of an identity which a person chose; absent for a generated one
    record AddMember(Member member, @Nullable String fingerprint) implements Change {}

    record UpdateMember(Member member) implements Change {}

    /// The report from the node that the member has left counts no more.
    record MoveMember(Member member) implements Change {}

    record Retire(Retirement retirement) implements Change {}

    record ForgetRetirement(Retirement retirement) implements Change {}

    record SetLineage(Lineage lineage) implements Change {}

    /// As [Plan#filledAt].
    record MarkFilled(@Nullable Position position) implements Change {}

    /// Makes the next epoch and revision higher than these.
    record Surpass(long epoch, long revision) implements Change {}

    /// Takes from another branch of the volume's history all that must never fall or be given again (A9).
    record Absorb(Authority branch) implements Change {}

    record CountFailover(Backoff failovers) implements Change {}

    record CountHandover(Backoff handovers) implements Change {}

    record SetLapsedPromotion(@Nullable String replica) implements Change {}

    record SetRefusedSalvage(@Nullable SalvageOrder order) implements Change {}

    record SetTrouble(Map<String, Long> sinceMillis) implements Change {}

    record SetMoved(List<String> replicas) implements Change {}

    record PutOnTrial(String replica) implements Change {}

    static Decision none() {
        return new All(List.of());
    }

    static Decision all(Stream<? extends Decision> parts) {
        return new All(parts.map(Decision.class::cast).toList());
    }

    static Decision event(Reason reason, String message) {
        return new Event(reason.because(message));
    }

    /// A replica has no place, or no room.
    static Decision unplaced(Notice why) {
        return new Obstacle(ConditionType.PLACED, why);
    }

    /// A request is refused or held back.
    static Decision refuse(Reason reason, String message) {
        return new Obstacle(ConditionType.ACCEPTED, reason.because(message));
    }

    /// The same for a request on a replica.
    static Decision refuse(Member member, Notice why) {
        return new Refusal(member.replica(), why).and(new Obstacle(ConditionType.ACCEPTED, why));
    }

    default Decision and(Decision next) {
        return new All(List.of(this, next));
    }

    /// The parts of one kind, in order.
    default <T extends Decision> Stream<T> each(Class<T> kind) {
        return this instanceof All(var parts)
                ? parts.stream().flatMap(part -> part.each(kind))
                : Stream.of(this).filter(kind::isInstance).map(kind::cast);
    }

    default Optional<Notice> firstObstacle(ConditionType type) {
        return each(Obstacle.class)
                .filter(obstacle -> obstacle.type() == type)
                .map(Obstacle::notice)
                .findFirst();
    }

    default Optional<Duration> soonestWait() {
        return each(Wait.class)
                .filter(wait -> !wait.over())
                .map(wait -> Duration.ofMillis(wait.leftMillis()))
                .min(Duration::compareTo);
    }
}
