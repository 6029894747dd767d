package io.keelson.operator.controller;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.processing.event.Event;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import io.javaoperatorsdk.operator.processing.event.source.ResourceAction;
import io.javaoperatorsdk.operator.processing.event.source.controller.ResourceEvent;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/// The events that a controller makes for itself: now, or after a delay. The SDK's own timer follows the system's
/// clock, and so would stand still for as long as that was set back.
final class Wakeups<P extends HasMetadata> extends AbstractEventSource<Void, P> {
    private final Clock clock;
    private final Map<ResourceID, Future<?>> timers = new ConcurrentHashMap<>();

    Wakeups(Clock clock) {
        super(Void.class);
        this.clock = clock;
    }

    /// The SDK drops this until it has heard of the object. That is harmless, since the first pass is yet to come.
    void wake(ResourceID id) {
        send(new Event(id));
    }

    /// Tells the SDK of an object as if it were new.
    void announce(P primary) {
        send(new ResourceEvent(ResourceAction.ADDED, ResourceID.fromResource(primary), primary));
    }

    /// Replaces the object's earlier timer, or without a delay only cancels it.
    void requeue(ResourceID id, @Nullable Duration delay) {
        timers.compute(id, (_, earlier) -> {
            if (earlier != null) {
                earlier.cancel(false);
            }
            return delay == null ? null : clock.schedule(delay, () -> wake(id));
        });
    }

    private void send(Event event) {
        if (isRunning()) {
            getEventHandler().handleEvent(event);
        }
    }

    @Override
    public Set<Void> getSecondaryResources(P primary) {
        return Set.of();
    }
}
