package io.keelson.authority;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/// What the planner must remember, kept in the authority because any operator may make the next pass.
///
/// Times are milliseconds since 1970.
///
/// @param election how the present epoch began
/// @param failovers the recent elections that complaints caused
/// @param handovers the recent planned handovers
/// @param lapsedPromotion a promoted replica that is still in the request, although the attachment has changed since
/// @param refusedSalvage a salvage order that was refused and is still in the request
/// @param replicasNamed how many identities were generated; each carries its number, so none comes twice
/// @param chosenNames a fingerprint of every identity that a person chose
/// @param troubleSinceMillis since when each member has been without an open store, or without a known node
/// @param onTrial the automatic replacements that have not been voters yet (P6)
/// @param moved the members that have followed their disk to another node, and not been in sync since (A10)
/// @param ancestry absent in a record from before there was one
public record Memory(
        Election election,
        Backoff failovers,
        Backoff handovers,
        @Nullable String lapsedPromotion,
        @Nullable SalvageOrder refusedSalvage,
        long replicasNamed,
        List<String> chosenNames,
        Map<String, Long> troubleSinceMillis,
        List<String> onTrial,
        List<String> moved,
        Ancestry ancestry) {
    public static final Memory EMPTY = new Memory(
            new Election(0, null, List.of()),
            Backoff.NONE,
            Backoff.NONE,
            null,
            null,
            0,
            List.of(),
            Map.of(),
            List.of(),
            List.of(),
            Ancestry.NONE);

    public Memory {
        chosenNames = List.copyOf(chosenNames);
        troubleSinceMillis = Collections.unmodifiableMap(new TreeMap<>(troubleSinceMillis));
        onTrial = List.copyOf(onTrial);
        moved = Lists.orEmpty(moved);
        ancestry = Objects.requireNonNullElse(ancestry, Ancestry.NONE);
    }

    /// In a salvage, `target` is the learner that it waits for. The `shunned` are not waited for.
    public record Election(
            @JsonPropertyDescription("When, in milliseconds since 1970.")
            long startedMillis,

            @JsonPropertyDescription("The voter that a planned handover is meant for.") @Nullable
            String target,

            @JsonPropertyDescription("The voters that seemed dead or cut off, which are the last choice.")
            List<String> shunned) {
        public Election {
            shunned = Lists.orEmpty(shunned);
        }
    }

    /// A run of attempts, each of which doubles the wait before the next.
    public record Backoff(
            @JsonPropertyDescription("How many in a row. Each doubles the wait before the next.")
            int attempts,

            @JsonPropertyDescription("The time of the last, in milliseconds since 1970.")
            long lastMillis) {
        public static final Backoff NONE = new Backoff(0, 0);

        public Duration delay(Duration first, Duration longest) {
            if (attempts == 0) {
                return Duration.ZERO;
            }
            Duration doubled = first.multipliedBy(1L << Math.min(attempts - 1, 30));
            return doubled.compareTo(longest) < 0 ? doubled : longest;
        }
    }
}
