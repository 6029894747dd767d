package io.keelson.agent.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/// A real loop for one test. The test fails if an invariant breaks on it, or if a pooled buffer is left behind.
public final class RunningLoop implements AfterEachCallback {
    public static final Duration TIMEOUT = Duration.ofSeconds(60);

    final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
    public final EpollLoop loop = new EpollLoop(failures::add);

    private final long pooledBytesBefore = pooledBytes();

    public static ConditionFactory eventually() {
        return await().atMost(TIMEOUT).pollInterval(Duration.ofMillis(5));
    }

    /// The bytes that are taken from the pool and not yet released.
    public static long pooledBytes() {
        return Buffers.POOL.pinnedDirectMemory();
    }

    public <T> T call(Callable<T> work) {
        var task = new FutureTask<>(work);
        loop.execute(task);
        try {
            return task.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw new IllegalStateException(e.getCause());
        } catch (InterruptedException | TimeoutException e) {
            throw new IllegalStateException(e);
        }
    }

    public void run(Runnable work) {
        call(() -> {
            work.run();
            return true;
        });
    }

    @Override
    public void afterEach(ExtensionContext context) {
        try (loop) {
            assertUnharmed();
        }
    }

    public void assertUnharmed() {
        assertThat(failures).isEmpty();
        if (pooledBytes() > pooledBytesBefore) {
            eventually()
                    .untilAsserted(() -> assertThat(pooledBytes())
                            .as("bytes not returned to the pool")
                            .isLessThanOrEqualTo(pooledBytesBefore));
        }
    }
}
