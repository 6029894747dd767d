package io.keelson.cli.base;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.keelson.kube.Api;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/// A `@Mixin` that gives a verb `--timeout`. It polls, which needs no right to watch and outlasts an API server.
public final class Waiting {
    private static final long FIRST_PAUSE_MILLIS = 40;
    private static final long LONGEST_PAUSE_MILLIS = 1000;
    private static final Duration LONGEST_OUTAGE = Duration.ofMinutes(1);

    @Option(
            names = "--timeout",
            paramLabel = "DURATION",
            converter = DurationText.class,
            description = "How long to wait, such as 90s or 1h; 0 for no limit. The request stands afterwards.")
    @Nullable
    Duration timeout;

    private final long startNanos = System.nanoTime();

    /// Asks until there is an answer. `--timeout` counts from the start of the verb, over all its waits.
    ///
    /// @param usual the limit of this wait if `--timeout` is not given; zero for none
    /// @param pending says what has not happened and what to do, if time runs out
    public <T> T until(Duration usual, Supplier<Optional<T>> answer, Supplier<String> pending)
            throws InterruptedException {
        Duration limit = timeout != null ? timeout : usual;
        long sinceNanos = timeout != null ? startNanos : System.nanoTime();
        long reachedNanos = System.nanoTime();
        for (long pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(LONGEST_PAUSE_MILLIS, pause + pause / 8)) {
            try {
                Optional<T> value = answer.get();
                if (value.isPresent()) {
                    return value.get();
                }
                reachedNanos = System.nanoTime();
            } catch (KubernetesClientException failure) {
                if (!Api.mayPass(failure) || hasPassed(LONGEST_OUTAGE, reachedNanos)) {
                    throw failure;
                }
            }
            if (!limit.isZero() && hasPassed(limit, sinceNanos)) {
                throw Exit.TIMED_OUT.because(
                        "Stopped waiting after %s. %s".formatted(DurationText.format(limit), pending.get()));
            }
            Thread.sleep(pause);
        }
    }

    public void untilTrue(Duration usual, BooleanSupplier condition, Supplier<String> pending)
            throws InterruptedException {
        until(usual, () -> Optional.of(true).filter(_ -> condition.getAsBoolean()), pending);
    }

    /// Repeats a step that writes a request, past conflicts, until the operator lets it through.
    public <T> T untilRecorded(Duration usual, Supplier<Optional<T>> step) throws InterruptedException {
        String pending = "The operator does not answer. Run kubectl keelson doctor.";
        return until(usual, () -> Cluster.retryingConflicts(step), () -> pending);
    }

    private static boolean hasPassed(Duration duration, long sinceNanos) {
        return Duration.ofNanos(System.nanoTime() - sinceNanos).compareTo(duration) >= 0;
    }
}
