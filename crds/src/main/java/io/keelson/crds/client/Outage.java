package io.keelson.crds.client;

import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Logs a failure that repeats once, and its end once.
public final class Outage {
    private static final Logger LOG = LoggerFactory.getLogger(Outage.class);

    private final String activity;
    private final AtomicBoolean failing = new AtomicBoolean();

    /// @param activity completes "Cannot ..."
    public Outage(String activity) {
        this.activity = activity;
    }

    public void failed(Throwable failure) {
        if (!failing.getAndSet(true)) {
            LOG.warn("Cannot {}, and will keep trying: {}", activity, Api.describe(failure));
        }
    }

    public void succeeded() {
        if (failing.getAndSet(false)) {
            LOG.info("Can {} again", activity);
        }
    }
}
