package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.keelson.kube.objects.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/// Raises events. One that says the same again is left out for five minutes, so that a controller can state an
/// obstacle on every pass, and it still shows after the API server has expired the first event.
public final class Notices {
    private static final Duration QUIET = Duration.ofMinutes(5);

    private final Sink sink;
    private final Map<List<String>, Instant> told = new ConcurrentHashMap<>();

    /// Records an event, and does not wait for the API server.
    public interface Sink {
        void raise(HasMetadata object, boolean warning, String reason, String message);
    }

    Notices(Sink sink) {
        this.sink = sink;
    }

    void warn(HasMetadata object, String reason, String message) {
        raise(object, true, reason, message);
    }

    void tell(HasMetadata object, String reason, String message) {
        raise(object, false, reason, message);
    }

    void expire() {
        Instant limit = Times.MONOTONIC.instant().minus(QUIET);
        told.values().removeIf(limit::isAfter);
    }

    private void raise(HasMetadata object, boolean warning, String reason, String message) {
        if (told.putIfAbsent(List.of(object.getMetadata().getUid(), message), Times.MONOTONIC.instant()) == null) {
            sink.raise(object, warning, reason, message);
        }
    }
}
