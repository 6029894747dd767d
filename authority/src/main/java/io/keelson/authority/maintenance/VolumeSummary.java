package io.keelson.authority.maintenance;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.Plan.ReplicaPhase;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One volume, for the decisions that are about a whole node.
///
/// @param plan its latest, which has an authority
/// @param unreadySince absent while it serves
public record VolumeSummary(Plan plan, @Nullable Instant unreadySince) {
    public Authority authority() {
        return requireNonNull(plan.authority());
    }

    public Stream<Member> membersOn(String node) {
        return authority().membersOn(node);
    }

    ReplicaPhase phase(Member member) {
        return plan.replicas().getOrDefault(member.replica(), ReplicaPhase.PENDING);
    }

    boolean isLedFrom(String node) {
        Authority.Primary primary = authority().primary();
        return primary != null && primary.node().equals(node);
    }

    /// Why it cannot serve, unless that is a part of normal life.
    Optional<String> outage() {
        Notice readiness = plan.condition(ConditionType.READY).notice();
        return Optional.of(readiness.message()).filter(_ -> readiness.reason().warning());
    }

    Optional<String> refusal(Member member, Reason reason) {
        return Optional.ofNullable(plan.refusals().get(member.replica()))
                .filter(notice -> notice.reason() == reason)
                .map(Notice::message);
    }

    String describe() {
        String claim = authority().spec().claim();
        return "volume " + authority().volumeName() + (claim == null ? "" : " (claim " + claim + ")");
    }

    String describe(Member member) {
        return member.describe() + " "
                + switch (phase(member)) {
                    case PENDING -> "waits for a primary";
                    case IN_SYNC -> "is in sync";
                    case CATCHING_UP -> "is catching up";
                    case REBUILDING -> "is being rebuilt";
                    case UNREACHABLE -> "is unreachable";
                    case FAILED, RETIRED -> "has failed";
                };
    }
}
