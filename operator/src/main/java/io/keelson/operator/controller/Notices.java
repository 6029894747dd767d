package io.keelson.operator.controller;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;

/// Raises events. One that says the same again is left out for five minutes, so that a controller can state an
/// obstacle on every pass, and it still shows after the API server has expired the first event.
public final class Notices {
    private static final Duration QUIET = Duration.ofMinutes(5);

    private final Events events;
    private final Clock clock;

    /// Oldest first.
    private final SequencedMap<List<String>, Instant> told = new LinkedHashMap<>();

    public Notices(Events events, Clock clock) {
        this.events = events;
        this.clock = clock;
    }

    public void warn(HasMetadata object, String reason, String message) {
        raise(object, true, reason, message);
    }

    public void tell(HasMetadata object, String reason, String message) {
        raise(object, false, reason, message);
    }

    private synchronized void raise(HasMetadata object, boolean warning, String reason, String message) {
        Instant now = clock.monotonic();
        while (!told.isEmpty() && now.isAfter(told.firstEntry().getValue().plus(QUIET))) {
            told.pollFirstEntry();
        }
        if (told.putIfAbsent(List.of(object.getMetadata().getUid(), message), now) == null) {
            events.raise(object, warning, reason, message);
        }
    }
}
