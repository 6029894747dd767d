package io.keelson.operator.controller;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/// When a pass is to be made again if no event comes first.
public record Requeue(@Nullable Duration delay) {
    public static final Requeue ON_EVENT = new Requeue(null);

    public static Requeue after(Duration delay) {
        return new Requeue(delay);
    }

    /// For a wait on something that is not watched.
    public static Requeue pollWhile(boolean waiting) {
        return waiting ? after(ClusterController.INTERVAL) : ON_EVENT;
    }
}
