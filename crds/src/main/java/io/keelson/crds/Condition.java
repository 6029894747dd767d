package io.keelson.crds;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.keelson.authority.Lists;
import io.keelson.authority.Reason;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

public record Condition(
        @Required @JsonPropertyDescription("What the condition is about.")
        String type,

        @Required @JsonPropertyDescription("True or False.") String status,

        @Required @JsonPropertyDescription("The cause, in one word.")
        String reason,

        @Required @JsonPropertyDescription("The cause and the next step, for a person.")
        String message,

        @Required @JsonPropertyDescription("When status last changed.")
        String lastTransitionTime) {
    public static final String READY = "Ready";
    private static final String TRUE = "True";
    private static final Set<String> ROUTINE = Arrays.stream(Reason.values())
            .filter(reason -> !reason.warning())
            .map(Words::camelCase)
            .collect(Collectors.toSet());

    public static Condition of(String type, boolean holds, String reason, String message, Instant time) {
        String since = time.truncatedTo(ChronoUnit.SECONDS).toString();
        return new Condition(type, holds ? TRUE : "False", reason, message, since);
    }

    public static Optional<Condition> find(@Nullable List<Condition> conditions, String type) {
        return Lists.orEmpty(conditions).stream()
                .filter(condition -> condition.type.equals(type))
                .findFirst();
    }

    public boolean holds() {
        return status.equals(TRUE);
    }

    /// Whether it is false for a reason that is no part of normal life.
    public boolean needsAttention() {
        return !holds() && !ROUTINE.contains(reason);
    }

    /// Keeps the time of an earlier condition with the same type and status, so that saying it again changes nothing.
    public Condition following(@Nullable List<Condition> earlier) {
        return find(earlier, type)
                .filter(before -> before.status.equals(status))
                .map(before -> new Condition(type, status, reason, message, before.lastTransitionTime))
                .orElse(this);
    }
}
