package io.keelson.kube;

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
    private final Consumer<K> sender;
    private final Retries<K> retries;
    private final int maxWorkers;
    private final Set<K> waiting = new LinkedHashSet<>();
    private final Set<K> sending = new HashSet<>();
    private final Map<K, Thread> timers = new HashMap<>();
    private int workers;
    private boolean closed;

    /// @param activity completes "Cannot ..."
    public WorkQueue(String activity, int maxWorkers, Consumer<K> sender) {
        this.sender = sender;
        this.retries = new Retries<>(activity);
        this.maxWorkers = maxWorkers;
    }

    /// Never waits for a send.
    public synchronized void changed(K key) {
        waiting.add(key);
        if (workers < maxWorkers && !sending.contains(key)) {
            workers++;
            Thread.ofVirtual().name("work-queue").start(this::work);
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

    private void send(K key) {
        try {
            sender.accept(key);
            retries.succeeded(key);
            sent(key);
        } catch (RuntimeException failure) {
            defer(key, retries.failed(key, failure));
        }
    }

    private synchronized void sent(K key) {
        sending.remove(key);
    }

    /// Other keys pass meanwhile.
    private synchronized void defer(K key, Duration wait) {
        sending.remove(key);
        if (wait.isZero()) {
            waiting.add(key);
            return;
        }
        timers.put(key, Thread.startVirtualThread(() -> {
            Retries.pause(wait);
            resume(key);
        }));
    }

    /// A send that has begun since has made this timer void.
    private synchronized void resume(K key) {
        if (timers.remove(key, Thread.currentThread())) {
            changed(key);
        }
    }
}
