package io.keelson.agent.device;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/// Waits for what gives no signal.
public final class Waiting {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(20);

    private Waiting() {}

    public interface Probe<T> {
        Optional<T> poll() throws IOException;
    }

    public interface Condition {
        boolean holds() throws IOException;
    }

    /// Empty if the time ran out.
    public static <T> Optional<T> until(Duration limit, Probe<T> probe) throws IOException {
        long start = System.nanoTime();
        Optional<T> found = probe.poll();
        while (found.isEmpty() && System.nanoTime() - start < limit.toNanos()) {
            LockSupport.parkNanos(POLL_INTERVAL.toNanos());
            found = probe.poll();
        }
        return found;
    }

    public static boolean holdsWithin(Duration limit, Condition condition) throws IOException {
        return until(limit, () -> condition.holds() ? Optional.of(true) : Optional.empty())
                .isPresent();
    }
}
