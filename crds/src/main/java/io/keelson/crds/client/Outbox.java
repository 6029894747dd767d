package io.keelson.crds.client;

import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/// Sends the state behind each changed key until that succeeds. Only keys are queued, and the sender reads the state
/// when its turn comes, so changes coalesce and the latest wins. One key is never sent twice at once.
public final class Outbox<K> implements AutoCloseable {
    private static final Duration RETRY_PAUSE = Duration.ofMillis(100);

    private final Consumer<K> sender;
    private final Outage outage;
    private final int maxWorkers;
    private final Set<K> waiting = new LinkedHashSet<>();
    private final Set<K> sending = new HashSet<>();
    private final Set<K> failing = ConcurrentHashMap.newKeySet();
    private int workers;
    private boolean closed;

    /// @param activity completes "Cannot ..."
    public Outbox(String activity, int maxWorkers, Consumer<K> sender) {
        this.sender = sender;
        this.outage = new Outage(activity);
        this.maxWorkers = maxWorkers;
    }

    /// Never waits for a send.
    public synchronized void changed(K key) {
        waiting.add(key);
        if (workers < maxWorkers && !sending.contains(key)) {
            workers++;
            Thread.ofVirtual().name("outbox").start(this::work);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
    }

    private void work() {
        for (Optional<K> key = take(); key.isPresent(); key = take()) {
            finish(key.get(), send(key.get()));
        }
    }

    private synchronized Optional<K> take() {
        Optional<K> next = waiting.stream()
                .filter(key -> !closed && !sending.contains(key))
                .findFirst();
        if (next.isPresent()) {
            waiting.remove(next.get());
            sending.add(next.get());
        } else {
            workers--;
        }
        return next;
    }

    private boolean send(K key) {
        try {
            sender.accept(key);
            failing.remove(key);
            if (failing.isEmpty()) {
                outage.succeeded();
            }
            return true;
        } catch (RuntimeException failure) {
            if (!(failure instanceof KubernetesClientException refusal && Api.lostRace(refusal))) {
                failing.add(key);
                outage.failed(failure);
            }
            pause();
            return false;
        }
    }

    /// The worker itself waits, so the rate of retries does not grow with the number of keys.
    private static void pause() {
        try {
            Thread.sleep(RETRY_PAUSE);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void finish(K key, boolean sent) {
        sending.remove(key);
        if (!sent) {
            waiting.add(key);
        }
    }
}
