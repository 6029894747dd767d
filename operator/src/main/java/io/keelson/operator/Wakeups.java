package io.keelson.operator;

import io.javaoperatorsdk.operator.processing.event.Event;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import io.keelson.crds.Volume;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/// Asks for a pass over a volume. Every volume gets one when the operator starts, so earlier calls need no effect.
final class Wakeups extends AbstractEventSource<Void, Volume> {
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1);
    private final Map<String, Future<?>> planned = new ConcurrentHashMap<>();

    Wakeups() {
        super(Void.class);
        timer.setRemoveOnCancelPolicy(true);
    }

    void wake(String volume) {
        if (isRunning()) {
            getEventHandler().handleEvent(new Event(new ResourceID(volume)));
        }
    }

    /// Replaces the volume's earlier timer. The framework's own follows the system's clock, and so would stand still
    /// for as long as that was set back.
    void wakeAfter(String volume, @Nullable Duration delay) {
        planned.compute(volume, (_, earlier) -> {
            if (earlier != null) {
                earlier.cancel(false);
            }
            return delay == null
                    ? null
                    : timer.schedule(() -> wake(volume), delay.toMillis() + 1, TimeUnit.MILLISECONDS);
        });
    }

    @Override
    public Set<Void> getSecondaryResources(Volume volume) {
        return Set.of();
    }
}
