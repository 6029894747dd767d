package io.keelson.operator.controller;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.Event;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.ResourceAction;
import io.javaoperatorsdk.operator.processing.event.source.controller.ResourceEvent;
import io.keelson.kube.Informer;
import io.keelson.kube.Retries;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/// Reconciles the objects of one kind, its primaries. Each gets a pass at the start, when it changes, when it is woken,
/// and when the wait that its last pass asked for has ended. No object has two passes at once.
///
/// A subclass ends its constructor by listening for the changes to other objects that concern a primary.
public abstract class Controller<P extends HasMetadata> implements Reconciler<P> {
    protected static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

    private static final int WORKERS = 4;

    protected final ApiClient api;
    protected final Clock clock;
    protected final Informer<P> primaries;
    private final Wakeups<P> wakeups;
    private final Retries<ResourceID> retries;

    /// @param activity completes "Cannot ..."
    protected Controller(String activity, Informer<P> primaries, ApiClient api, Clock clock) {
        this.api = api;
        this.clock = clock;
        this.primaries = primaries;
        wakeups = new Wakeups<>(clock);
        retries = new Retries<>(activity);
    }

    /// @param primary the watch's own copy, which must not be changed. It may be marked for deletion.
    protected abstract void pass(P primary);

    /// A primary for which this is false gets no pass, whatever wakes it.
    protected boolean needsPass(P primary) {
        return true;
    }

    protected int workers() {
        return WORKERS;
    }

    protected void afterFailure(P primary, RuntimeException failure) {
        requeue(primary, retries.failed(ResourceID.fromResource(primary), failure));
    }

    /// @param key `name`, or `namespace/name`
    protected final void wake(String key) {
        primaries.get(key).ifPresent(this::wake);
    }

    protected final void wake(P primary) {
        if (needsPass(primary)) {
            wakeups.wake(ResourceID.fromResource(primary));
        }
    }

    protected final void wakeAll() {
        primaries.list().forEach(this::wake);
    }

    /// Asks for another pass after the delay, if there is one, unless an event brings it sooner.
    protected final void requeue(P primary, @Nullable Duration delay) {
        wakeups.requeue(ResourceID.fromResource(primary), delay);
    }

    /// For a wait on something that is not watched.
    protected final void pollIf(P primary, boolean waiting) {
        requeue(primary, waiting ? POLL_INTERVAL : null);
    }

    @Override
    public final List<EventSource<?, P>> prepareEventSources(EventSourceContext<P> context) {
        return List.of(wakeups);
    }

    @Override
    public final UpdateControl<P> reconcile(P primary, Context<P> context) {
        if (!context.isPrimaryResourceDeleted()) {
            requeue(primary, null);
            try {
                if (needsPass(primary)) {
                    pass(primary);
                }
                retries.succeeded(ResourceID.fromResource(primary));
            } catch (RuntimeException failure) {
                afterFailure(primary, failure);
            }
        }
        return UpdateControl.noUpdate();
    }

    /// The SDK has forgotten a deleted object, and with it any successor that came while the deletion was queued.
    final void forgotten(ResourceID id) {
        wakeups.requeue(id, null);
        retries.succeeded(id);
        primaries
                .get(Cache.namespaceKeyFunc(id.getNamespace().orElse(null), id.getName()))
                .ifPresent(wakeups::announce);
    }

    /// The events that a controller makes for itself: now, or after a delay. The SDK's own timer follows the system's
    /// clock, and so would stand still for as long as that was set back.
    private static final class Wakeups<P extends HasMetadata> extends AbstractEventSource<Void, P> {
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
}
