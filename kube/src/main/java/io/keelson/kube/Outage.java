package io.keelson.kube;

import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Logs a failure that repeats once, and its end once. While the API server is away, that alone is logged, and not
/// each activity that needs it.
public final class Outage {
    private static final Logger LOG = LoggerFactory.getLogger(Outage.class);

    /// A failure this soon after an end is a relapse, which is over only after as long with no failure. An API server
    /// also gets this long to finish its start.
    private static final Duration CALM = Duration.ofSeconds(10);

    static final Outage API_SERVER = new Outage("reach the API server");

    private final String activity;
    private final LongSupplier nanoClock;
    private final Consumer<String> warn;
    private final Consumer<String> inform;
    private boolean failing;
    private boolean relapsed;
    private long failedNanos;
    private long endedNanos;

    /// @param activity completes "Cannot ..."
    public Outage(String activity) {
        this(activity, System::nanoTime, LOG::warn, LOG::info);
    }

    Outage(String activity, LongSupplier nanoClock, Consumer<String> warn, Consumer<String> inform) {
        this.activity = activity;
        this.nanoClock = nanoClock;
        this.warn = warn;
        this.inform = inform;
        endedNanos = nanoClock.getAsLong() - CALM.toNanos();
    }

    public void failed(Throwable failure) {
        if (!(failure instanceof KubernetesClientException && API_SERVER.isUnsettled())) {
            note(failure);
        }
    }

    public synchronized void succeeded() {
        if (failing && !(relapsed && isRecent(failedNanos))) {
            failing = false;
            endedNanos = nanoClock.getAsLong();
            inform.accept("Can %s again".formatted(activity));
        }
    }

    private synchronized void note(Throwable failure) {
        failedNanos = nanoClock.getAsLong();
        if (!failing) {
            failing = true;
            relapsed = isRecent(endedNanos);
            warn.accept("Cannot %s, and will keep trying: %s".formatted(activity, Api.describe(failure)));
        }
    }

    private synchronized boolean isUnsettled() {
        return failing || isRecent(endedNanos);
    }

    private boolean isRecent(long nanos) {
        return nanoClock.getAsLong() - nanos < CALM.toNanos();
    }
}
