package io.keelson.operator.controller;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.keelson.kube.Api;
import io.keelson.kube.Retries;
import java.util.List;
import java.util.function.Predicate;

/// Reconciles the objects of one kind, its primaries. Each gets a pass at the start, when it changes, when it is woken,
/// and when the wait that its last pass asked for has ended. No object has two passes at once.
public abstract class Controller<P extends HasMetadata> implements Reconciler<P> {
    private static final int WORKERS = 4;

    protected final Clock clock;
    private final SharedIndexInformer<P> primaries;
    private final Wakeups<P> wakeups;
    private final Retries<ResourceID> retries;

    /// @param activity completes "Cannot ..."
    protected Controller(String activity, SharedIndexInformer<P> primaries, Clock clock) {
        this.clock = clock;
        this.primaries = primaries;
        wakeups = new Wakeups<>(clock);
        retries = new Retries<>(activity);
    }

    /// @param primary the watch's own copy, which must not be changed. It may be marked for deletion.
    protected abstract Requeue pass(P primary);

    /// Listens for the changes to other objects that concern a primary. It is called once, before the first pass.
    protected void watch() {}

    /// Whether a primary that has changed needs a pass.
    protected boolean needsPass(P primary) {
        return true;
    }

    protected int workers() {
        return WORKERS;
    }

    protected Requeue afterFailure(P primary, RuntimeException failure) {
        return Requeue.after(retries.failed(ResourceID.fromResource(primary), failure));
    }

    /// @param key `name`, or `namespace/name`
    protected final void wake(String key) {
        Api.cached(primaries, key).ifPresent(this::wake);
    }

    protected final void wake(P primary) {
        wakeups.wake(ResourceID.fromResource(primary));
    }

    protected final void wakeAll(Predicate<P> concerned) {
        primaries.getStore().list().stream().filter(concerned).forEach(this::wake);
    }

    protected final void requeue(P primary, Requeue requeue) {
        wakeups.requeue(ResourceID.fromResource(primary), requeue);
    }

    @Override
    public final List<EventSource<?, P>> prepareEventSources(EventSourceContext<P> context) {
        return List.of(wakeups);
    }

    @Override
    public final UpdateControl<P> reconcile(P primary, Context<P> context) {
        if (!context.isPrimaryResourceDeleted()) {
            requeue(primary, attempt(primary));
        }
        return UpdateControl.noUpdate();
    }

    private Requeue attempt(P primary) {
        try {
            Requeue next = pass(primary);
            retries.succeeded(ResourceID.fromResource(primary));
            return next;
        } catch (RuntimeException failure) {
            return afterFailure(primary, failure);
        }
    }

    final SharedIndexInformer<P> primaries() {
        return primaries;
    }

    /// The SDK has forgotten a deleted object, and with it any successor that came while the deletion was queued.
    final void forgotten(ResourceID id) {
        wakeups.requeue(id, Requeue.ON_EVENT);
        retries.succeeded(id);
        Api.cached(primaries, Cache.namespaceKeyFunc(id.getNamespace().orElse(null), id.getName()))
                .ifPresent(wakeups::announce);
    }
}
