package io.keelson.kube;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class WorkQueueTest {
    private final BlockingQueue<String> sent = new LinkedBlockingQueue<>();

    @Test
    void changesDuringASendCoalesceAndOtherKeysPass() throws InterruptedException {
        var latest = new AtomicInteger();
        var mayFinish = new Semaphore(0);
        try (var queue = new WorkQueue<String>("send", 4, key -> {
            sent.add(key + latest.get());
            mayFinish.acquireUninterruptibly();
        })) {
            queue.changed("a");
            assertThat(sent.take()).isEqualTo("a0");
            for (int change = 1; change <= 3; change++) {
                latest.set(change);
                queue.changed("a");
            }
            queue.changed("b");
            assertThat(sent.take()).as("a is still being sent").isEqualTo("b3");

            mayFinish.release(2);
            assertThat(sent.take()).isEqualTo("a3");
            queue.changed("c");
            assertThat(sent.take()).as("a is sent no third time").isEqualTo("c3");
            mayFinish.release(2);
        }
    }

    @Test
    void aFailedSendIsRepeated() throws InterruptedException {
        var attempts = new AtomicInteger();
        try (var queue = new WorkQueue<String>("send", 1, key -> {
            if (attempts.incrementAndGet() < 3) {
                throw new KubernetesClientException("away");
            }
            sent.add(key);
        })) {
            queue.changed("a");
            assertThat(sent.take()).isEqualTo("a");
            assertThat(attempts).hasValue(3);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {503, 403})
    void retriesComeEverMoreSeldom(int code) throws InterruptedException {
        var attemptNanos = new LinkedBlockingQueue<Long>();
        try (var queue = new WorkQueue<String>("send", 1, _ -> {
            attemptNanos.add(System.nanoTime());
            throw new KubernetesClientException("refused", code, null);
        })) {
            queue.changed("a");
            for (int i = 0; i < 3; i++) {
                attemptNanos.take();
            }
            long fourthNanos = attemptNanos.take();
            assertThat(Duration.ofNanos(attemptNanos.take() - fourthNanos))
                    .isGreaterThanOrEqualTo(Duration.ofMillis(400));
        }
    }
}
