package io.keelson.cli.transfer;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.keelson.cli.base.Calls;
import io.keelson.cli.base.DurationText;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Explanations;
import io.keelson.cli.base.Terminal;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;

/// Tries again after each [RetryableException], until a transfer stands still too long. One that moves has no limit.
final class Retries {
    private static final long FIRST_PAUSE_MILLIS = 10;
    private static final long LONGEST_PAUSE_MILLIS = 500;
    private static final Duration QUIET_TIME = Duration.ofSeconds(5);
    private static final Duration FIRST_SILENCE = Duration.ofSeconds(5);
    private static final Duration LONGEST_SILENCE = Duration.ofMinutes(2);

    interface Attempt<T> {
        T run() throws RetryableException, IOException, InterruptedException;
    }

    private final Duration limit;
    private final Terminal terminal;
    private Duration silence = FIRST_SILENCE;
    private long pauseMillis;
    private long sinceNanos;
    private boolean told;

    /// @param limit zero for none
    Retries(Duration limit, Terminal terminal) {
        this.limit = limit;
        this.terminal = terminal;
    }

    <T> T until(Attempt<T> attempt) throws IOException, InterruptedException {
        while (true) {
            try {
                T result = attempt.run();
                progressed();
                return result;
            } catch (RetryableException failure) {
                if (failure.getCause() instanceof SocketTimeoutException && silence.compareTo(LONGEST_SILENCE) < 0) {
                    silence = silence.multipliedBy(2);
                }
                pause(String.valueOf(failure.getMessage()));
            } catch (KubernetesClientException failure) {
                Calls.throwUnlessTransient(failure);
                pause(String.valueOf(Explanations.of(failure).getMessage()));
            }
        }
    }

    void progressed() {
        pauseMillis = 0;
        told = false;
    }

    /// How long an agent may say nothing. It is short so that a frozen one is soon left, and grows for a slow one.
    Duration silence() {
        return silence;
    }

    private void pause(String why) throws InterruptedException {
        if (pauseMillis == 0) {
            sinceNanos = System.nanoTime();
        }
        var waited = Duration.ofNanos(System.nanoTime() - sinceNanos);
        if (!limit.isZero() && waited.compareTo(limit) >= 0) {
            throw Exit.TIMED_OUT.because("Nothing moved for %s. %s".formatted(DurationText.format(limit), why));
        }
        if (!told && waited.compareTo(QUIET_TIME) >= 0) {
            told = true;
            terminal.note("Waiting. " + why);
        }
        pauseMillis = Math.clamp(pauseMillis + pauseMillis / 4, FIRST_PAUSE_MILLIS, LONGEST_PAUSE_MILLIS);
        Thread.sleep(pauseMillis);
    }
}
