package io.keelson.authority;

import io.keelson.authority.Authority.Attachment;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Retirement;
import io.keelson.authority.Plan.Condition;
import io.keelson.authority.Plan.ConditionType;
import io.keelson.authority.Plan.Phase;
import io.keelson.authority.Plan.ReplicaPhase;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Puts a [Plan] together.
final class Outcome {
    private static final Notice DELETING = Reason.DELETING.because("The volume and its stores are being deleted.");

    private Outcome() {}

    static Plan of(Pass pass) {
        Authority authority = pass.draft.build();
        var health = new Health(pass);
        Notice readiness = Restoring.readiness(pass, health.readiness());
        if (pass.request.deleting()) {
            pass.obstruct(
                    ConditionType.ACCEPTED,
                    Reason.STILL_ATTACHED.because(
                            "The volume is not deleted while it is attached. Clear spec.attachTo to let it go."));
        }
        boolean serving = pass.attachmentReport()
                .filter(report -> report.servingEpoch() > 0)
                .isPresent();
        List<Condition> conditions = List.of(
                new Condition(ConditionType.READY, readiness.reason() == Reason.SERVING, readiness),
                unlessObstructed(pass, ConditionType.PLACED, true, Reason.PLACED.because("Every replica has a node.")),
                attached(pass, serving),
                unlessObstructed(
                        pass, ConditionType.ACCEPTED, true, Reason.ACCEPTED.because("No request is refused.")));
        return new Plan(
                authority,
                health.phase(readiness),
                replicaPhases(authority, health::phase),
                conditions,
                List.copyOf(pass.events),
                Collections.unmodifiableMap(pass.refusals),
                Retirements.destroyable(pass, authority),
                false,
                serving,
                pass.soonestTimer().orElse(null),
                pass.filledAt);
    }

    private static Condition attached(Pass pass, boolean serving) {
        Attachment attachment = pass.draft.attachment;
        Notice notice;
        if (attachment == null) {
            notice = Reason.DETACHED.because("Set spec.attachTo to serve the volume on a node.");
        } else if (!pass.alive(attachment.node())) {
            notice = Reason.UNUSABLE_NODE.because(
                    "The agent on " + attachment.node() + " is not running. Start it, or change spec.attachTo.");
        } else if (serving) {
            notice = Reason.ATTACHED.because("The volume is served on " + attachment.node() + ".");
        } else {
            notice = Reason.ATTACHING.because("Waiting for " + attachment.node() + " to reach a primary.");
        }
        return unlessObstructed(pass, ConditionType.ATTACHED, notice.reason() == Reason.ATTACHED, notice);
    }

    private static Condition unlessObstructed(Pass pass, ConditionType type, boolean holds, Notice notice) {
        Optional<Notice> obstacle = pass.obstacle(type);
        return new Condition(type, holds && obstacle.isEmpty(), obstacle.orElse(notice));
    }

    /// The planner cannot go on, and changes nothing.
    static Plan halted(@Nullable Authority authority, Phase phase, Notice why) {
        return stopped(authority, phase, why, List.of(), false, null);
    }

    static Plan halted(@Nullable Authority authority, Phase phase, Notice why, Duration lookAgainIn) {
        return stopped(authority, phase, why, List.of(), false, lookAgainIn);
    }

    /// The same, for a wait that a timer may end.
    static Plan waiting(Pass pass, Notice why) {
        return stopped(
                pass.observed,
                Phase.UNAVAILABLE,
                why,
                List.of(),
                false,
                pass.soonestTimer().orElse(null));
    }

    static Plan neverCreated() {
        return stopped(null, Phase.PENDING, DELETING, List.of(), true, null);
    }

    static Plan released(Pass pass) {
        Authority authority = pass.draft.build();
        List<String> stores = Stream.concat(
                        authority.members().stream().map(Member::replica),
                        authority.retired().stream().map(Retirement::replica))
                .toList();
        return stopped(authority, Phase.UNAVAILABLE, DELETING, stores, true, null);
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
