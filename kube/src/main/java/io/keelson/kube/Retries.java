package io.keelson.kube;

import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/// Says when to try again the work for a key that has failed, and logs a failure that lasts.
public final class Retries<K> {
    /// While the API server is away or busy. A failover waits this long after its return.
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

    /// For a key that fails for a reason of its own. A change to it ends the wait.
    private static final Duration LONGEST_DEFERRAL = Duration.ofSeconds(10);

    private static final Duration REST = Duration.ofMillis(50);

    private final Outage outage;
    private final Map<K, Backoff> deferrals = new HashMap<>();
    private final Set<K> failing = new HashSet<>();
    private final Backoff pauses = new Backoff(LONGEST_PAUSE);

    /// @param activity completes "Cannot ..."
    public Retries(String activity) {
        outage = new Outage(activity);
    }

    public synchronized void succeeded(K key) {
        deferrals.remove(key);
        failing.remove(key);
        pauses.reset();
        if (failing.isEmpty()) {
            outage.succeeded();
        }
    }

    /// Makes the calling worker wait, so that the rate of retries does not grow with the number of keys. Returns how
    /// much longer this key should wait.
    public Duration failed(K key, RuntimeException failure) {
        note(key, failure);
        if (failure instanceof KubernetesClientException refusal && Api.mayPass(refusal)) {
            pause(pauses.next());
            return Duration.ZERO;
        }
        pause(REST);
        return deferral(key);
    }

    private synchronized void note(K key, RuntimeException failure) {
        if (!(failure instanceof KubernetesClientException refusal && Api.lostRace(refusal))) {
            failing.add(key);
            outage.failed(failure);
        }
    }

    private synchronized Duration deferral(K key) {
        Backoff backoff = deferrals.computeIfAbsent(key, _ -> new Backoff(LONGEST_DEFERRAL));
        return backoff.next();
    }

    static void pause(Duration duration) {
        try {
            Thread.sleep(duration);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }
}
