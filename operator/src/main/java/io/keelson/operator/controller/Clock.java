package io.keelson.operator.controller;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Future;

/// All that a controller knows of time.
public interface Clock {
    /// The date, for what is written down. It may be set back or forth at any moment.
    Instant now();

    /// For waits: it goes on evenly when the date is set.
    long nanos();

    /// Runs a task that does not block, once [#nanos] has gone on by the delay.
    Future<?> schedule(Duration delay, Runnable task);

    /// [#nanos] in a form that is easier to reckon with. It is no date.
    default Instant monotonic() {
        return Instant.EPOCH.plusNanos(nanos());
    }

    /// A time of [#monotonic], as a date.
    default Instant toWall(Instant monotonic) {
        return now().minus(Duration.between(monotonic, monotonic()));
    }
}
