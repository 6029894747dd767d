package io.keelson.devtools.system;

import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/// Waits for a condition. The limit is generous, since it only ends a wait that would never end.
public final class Await {
    public static final Duration LIMIT = Duration.ofMinutes(2);
    private static final Duration SHORTEST_PAUSE = Duration.ofMillis(10);
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(100);

    private Await() {}

    public static void until(String what, BooleanSupplier condition) {
        if (!within(LIMIT, condition)) {
            throw timedOut(LIMIT, what);
        }
    }

    public static <T> T value(String what, Supplier<Optional<T>> source) {
        return value(LIMIT, what, source);
    }

    public static <T> T value(Duration limit, String what, Supplier<Optional<T>> source) {
        return poll(limit, source).orElseThrow(() -> timedOut(limit, what));
    }

    /// Whether the condition came true in time.
    public static boolean within(Duration limit, BooleanSupplier condition) {
        return poll(limit, () -> Optional.of(condition.getAsBoolean()).filter(held -> held))
                .isPresent();
    }

    /// For pacing and for measuring over a period; never in place of a condition.
    public static void pause(Duration duration) {
        try {
            Thread.sleep(duration);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new Failure("Interrupted while waiting.", e);
        }
    }

    private static <T> Optional<T> poll(Duration limit, Supplier<Optional<T>> source) {
        long startNanos = System.nanoTime();
        Optional<T> value = source.get();
        while (value.isEmpty() && System.nanoTime() - startNanos < limit.toNanos()) {
            // A twentieth of the time so far: a wait that is being timed is off by no more than that.
            long pauseNanos = (System.nanoTime() - startNanos) / 20;
            pause(Duration.ofNanos(Math.clamp(pauseNanos, SHORTEST_PAUSE.toNanos(), LONGEST_PAUSE.toNanos())));
            value = source.get();
        }
        return value;
    }

    private static Failure timedOut(Duration limit, String what) {
        return new Failure("Waited %d s in vain for %s.".formatted(limit.toSeconds(), what));
    }
}
