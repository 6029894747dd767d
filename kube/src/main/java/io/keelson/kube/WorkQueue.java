package io.keelson.kube;

import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/// Sends the state behind each changed key until that succeeds. Only keys are queued, and the sender reads the state
/// when its turn comes, so changes coalesce and the latest wins. One key is never sent twice at once.
public final class WorkQueue<K> implements AutoCloseable {
    /// While the API server is away or busy. A failover waits this long after its return.
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

    /// For a key that fails for a reason of its own. A change to it ends the wait.
    private static final Duration LONGEST_DEFERRAL = Duration.ofSeconds(10);

    private static final Duration REST = Duration.ofMillis(50);

    private final Consumer<K> sender;
    private final Outage outage;
    private final int maxWorkers;
    private final Set<K> waiting = new LinkedHashSet<>();
    private final Set<K> sending = new HashSet<>();
    private final Map<K, Thread> timers = new HashMap<>();
    private final Map<K, Backoff> deferrals = new HashMap<>();
    private final Set<K> failing = new HashSet<>();
    private final Backoff pauses = new Backoff(LONGEST_PAUSE);
    private int workers;
    private boolean closed;

    /// @param activity completes "Cannot ..."
    public WorkQueue(String activity, int maxWorkers, Consumer<K> sender) {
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
            send(key.get());
        }
    }

    private synchronized Optional<K> take() {
        Optional<K> next = waiting.stream()
                .filter(key -> !closed && !sending.contains(key))
                .findFirst();
        if (next.isPresent()) {
            waiting.remove(next.get());
            timers.remove(next.get());
            sending.add(next.get());
        } else {
            workers--;
        }
        return next;
    }

    /// The worker itself waits after a failure, so the rate of retries does not grow with the number of keys.
    private void send(K key) {
        try {
            sender.accept(key);
            sent(key);
        } catch (RuntimeException failure) {
            note(key, failure);
            if (failure instanceof KubernetesClientException refusal && Api.mayPass(refusal)) {
                pause(pauses.next());
                requeue(key);
            } else {
                pause(REST);
                defer(key);
            }
        }
    }

    private synchronized void sent(K key) {
        sending.remove(key);
        deferrals.remove(key);
        failing.remove(key);
        pauses.reset();
        if (failing.isEmpty()) {
            outage.succeeded();
        }
    }

    private synchronized void note(K key, RuntimeException failure) {
        if (!(failure instanceof KubernetesClientException refusal && Api.lostRace(refusal))) {
            failing.add(key);
            outage.failed(failure);
        }
    }

    private synchronized void requeue(K key) {
        sending.remove(key);
        waiting.add(key);
    }

    /// Other keys pass meanwhile.
    private synchronized void defer(K key) {
        sending.remove(key);
        Duration wait = deferrals
                .computeIfAbsent(key, _ -> new Backoff(LONGEST_DEFERRAL))
                .next();
        timers.put(key, Thread.startVirtualThread(() -> {
            pause(wait);
            resume(key);
        }));
    }

    /// A send that has begun since has made this timer void.
    private synchronized void resume(K key) {
        if (timers.remove(key, Thread.currentThread())) {
            changed(key);
        }
    }

    private static void pause(Duration duration) {
        try {
            Thread.sleep(duration);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }
}
