package io.keelson.authority.status;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Retirement;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Plan.Condition;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.Plan.Phase;
import io.keelson.authority.plan.Plan.ReplicaPhase;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.VolumeState;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Puts a [Plan] together.
public final class Plans {
    private static final Notice PLACED = Reason.PLACED.because("Every replica has a node.");
    private static final Notice DELETING = Reason.DELETING.because("The volume and its stores are being deleted.");

    private Plans() {}

    /// The plan that carries out what was decided for a volume.
    public static Plan of(VolumeState before, Decision decided) {
        VolumeState volume = before.after(decided);
        Authority authority = volume.toWrite();
        var health = new Health(volume);
        Notice readiness = health.readiness(decided);
        boolean serving = volume.attachmentReport().stream().anyMatch(report -> report.servingEpoch() > 0);
        Notice acceptance = volume.request().deleting()
                ? Reason.STILL_ATTACHED.because(
                        "The volume is not deleted while it is attached. Clear spec.attachTo to let it go.")
                : Reason.ACCEPTED.because("No request is refused.");
        List<Condition> conditions = List.of(
                new Condition(ConditionType.READY, readiness.reason() == Reason.SERVING, readiness),
                condition(decided, ConditionType.PLACED, Reason.PLACED, PLACED),
                condition(decided, ConditionType.ATTACHED, Reason.ATTACHED, attachment(volume, serving)),
                condition(decided, ConditionType.ACCEPTED, Reason.ACCEPTED, acceptance));
        Map<String, Notice> refusals = new TreeMap<>();
        decided.each(Decision.Refusal.class).forEach(refusal -> refusals.put(refusal.replica(), refusal.notice()));
        return new Plan(
                authority,
                health.phase(readiness),
                replicaPhases(authority, health::phase),
                conditions,
                decided.each(Decision.Event.class).map(Decision.Event::notice).toList(),
                Collections.unmodifiableMap(refusals),
                destroyable(volume, authority),
                false,
                serving,
                decided.and(health.alarm()).soonestWait().orElse(null),
                volume.filledAt());
    }

    private static Notice attachment(VolumeState volume, boolean serving) {
        String node = volume.attachedNode().orElse(null);
        if (node == null) {
            return Reason.DETACHED.because("Set spec.attachTo to serve the volume on a node.");
        }
        if (!volume.alive(node)) {
            return Reason.UNUSABLE_NODE.because(
                    "The agent on " + node + " is not running. Start it, or change spec.attachTo.");
        }
        return serving
                ? Reason.ATTACHED.because("The volume is served on " + node + ".")
                : Reason.ATTACHING.because("Waiting for " + node + " to reach a primary.");
    }

    private static Condition condition(Decision decided, ConditionType type, Reason good, Notice otherwise) {
        Notice notice = decided.firstObstacle(type).orElse(otherwise);
        return new Condition(type, notice.reason() == good, notice);
    }

    /// The retired stores that a person has deleted, each once its replacement has become a voter.
    private static List<String> destroyable(VolumeState volume, Authority authority) {
        return authority.retired().stream()
                .map(Retirement::replica)
                .filter(replica -> volume.requestFor(replica).delete() && !authority.awaitsSuccessor(replica))
                .toList();
    }

    /// The planner cannot go on, and changes nothing.
    public static Plan halted(@Nullable Authority authority, Phase phase, Notice why, @Nullable Duration lookAgainIn) {
        return stopped(authority, phase, why, List.of(), false, lookAgainIn);
    }

    public static Plan neverCreated() {
        return stopped(null, Phase.PENDING, DELETING, List.of(), true, null);
    }

    public static Plan released(Authority authority) {
        Stream<String> live = authority.members().stream().map(Member::replica);
        Stream<String> stores = Stream.concat(live, authority.retired().stream().map(Retirement::replica));
        return stopped(authority, Phase.UNAVAILABLE, DELETING, stores.toList(), true, null);
    }

    private static Plan stopped(
            @Nullable Authority authority,
            Phase phase,
            Notice why,
            List<String> destroy,
            boolean released,
            @Nullable Duration lookAgainIn) {
        return new Plan(
                authority,
                phase,
                authority == null ? Map.of() : replicaPhases(authority, _ -> ReplicaPhase.PENDING),
                Stream.of(ConditionType.values())
                        .map(type -> new Condition(type, false, why))
                        .toList(),
                List.of(),
                Map.of(),
                destroy,
                released,
                false,
                lookAgainIn,
                null);
    }

    private static Map<String, ReplicaPhase> replicaPhases(Authority authority, Function<Member, ReplicaPhase> phase) {
        Map<String, ReplicaPhase> phases = new TreeMap<>();
        authority.members().forEach(member -> phases.put(member.replica(), phase.apply(member)));
        authority.retired().forEach(retirement -> phases.put(retirement.replica(), ReplicaPhase.RETIRED));
        return Collections.unmodifiableMap(phases);
    }
}
