package io.keelson.agent.device;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/// Waits for what gives no signal.
public final class Waiting {
    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(20);

    private Waiting() {}

    public interface Look<T> {
        Optional<T> look() throws IOException;
    }

    public interface Condition {
        boolean holds() throws IOException;
    }

    /// Empty if the time ran out.
    public static <T> Optional<T> until(Duration limit, Look<T> look) throws IOException {
        long start = System.nanoTime();
        Optional<T> found = look.look();
        while (found.isEmpty() && System.nanoTime() - start < limit.toNanos()) {
            LockSupport.parkNanos(BETWEEN_LOOKS.toNanos());
            found = look.look();
        }
        return found;
    }

    public static boolean holdsWithin(Duration limit, Condition condition) throws IOException {
        return until(limit, () -> condition.holds() ? Optional.of(true) : Optional.empty())
                .isPresent();
    }
}
