package io.keelson.authority.plan;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.Position;
import io.keelson.authority.Reason;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// The outcome of one pass.
///
/// Write `authority` on condition of the version that was observed (A1), and act on the rest only if that write
/// succeeded or was not needed. Each member needs a Replica resource, made after the write.
///
/// @param authority equal to the observed one, or else at a higher revision; absent if the volume cannot be created
/// @param replicas the phase of every member and of every retired replica on record, in order of identity
/// @param conditions one of each type. Their text changes only when the facts do: raise an event when one turns
///     false.
/// @param events what this change of the authority did; empty if there is none
/// @param refusals why a request on a replica is not carried out, by identity
/// @param destroy the replicas whose stores are to be deleted now; nothing else permits that
/// @param released the volume is being deleted, and may go once the stores in `destroy` have
/// @param attachmentServing the current attachment has been accepted by a primary, so its URI can be shown
/// @param lookAgainIn when a timer runs out; absent if only a new fact can change the plan
/// @param filledAt a log that reaches this holds all of the volume's source. Write it with `authority`, and keep it
///     when a later plan has none. It is no part of the authority, which older agents must be able to store whole.
public record Plan(
        @Nullable Authority authority,
        Phase phase,
        Map<String, ReplicaPhase> replicas,
        List<Condition> conditions,
        List<Notice> events,
        Map<String, Notice> refusals,
        List<String> destroy,
        boolean released,
        boolean attachmentServing,
        @Nullable Duration lookAgainIn,
        @Nullable Position filledAt) {
    public enum Phase {
        PENDING,
        HEALTHY,
        DEGRADED,
        UNAVAILABLE
    }

    public enum ReplicaPhase {
        PENDING,
        IN_SYNC,
        CATCHING_UP,
        REBUILDING,
        UNREACHABLE,
        FAILED,
        RETIRED
    }

    public enum ConditionType {
        /// I/O can be served.
        READY,
        /// Every replica that is wanted has a node and space.
        PLACED,
        /// The volume is served on the node that was asked for.
        ATTACHED,
        /// No request is refused or held back.
        ACCEPTED
    }

    public record Condition(ConditionType type, boolean holds, Notice notice) {}

    /// Whether it ends a rollback. That must rest on answers read just now: a cache may hold those of an earlier one.
    public boolean reinstates() {
        return events.stream().anyMatch(event -> event.reason() == Reason.AUTHORITY_RESTORED);
    }

    public Condition condition(ConditionType type) {
        return conditions.stream()
                .filter(condition -> condition.type() == type)
                .findFirst()
                .orElseThrow();
    }
}
