package io.keelson.operator.controller;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.kube.Api;
import io.keelson.kube.Outage;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.function.Consumer;

/// A controller whose subject is the cluster as a whole, or objects that no longer exist. It rests for a second between
/// two rounds, however many events come.
///
/// The SDK reconciles only objects, so its primary is a placeholder that exists in this process alone.
public abstract class ClusterController extends Controller<Namespace> {
    static final Duration INTERVAL = Duration.ofSeconds(1);

    private static final String PLACEHOLDER = "cluster";

    private final Outage outage;
    private volatile Instant restsUntil = Instant.MIN;

    /// A round begins when the rest ends, and sees all that changes until then.
    private volatile boolean roundIsDue;

    /// @param activity completes "Cannot ..."
    protected ClusterController(String activity, Clock clock) {
        super(activity, SharedInformers.holding(placeholder()), clock);
        outage = new Outage(activity);
    }

    private static Namespace placeholder() {
        return new NamespaceBuilder()
                .withNewMetadata()
                .withName(PLACEHOLDER)
                .withResourceVersion("1")
                .endMetadata()
                .build();
    }

    /// One that fails is made again after the rest.
    protected abstract Requeue round();

    protected final void wake() {
        if (!roundIsDue) {
            wake(PLACEHOLDER);
        }
    }

    protected final void wakeOn(SharedIndexInformer<? extends HasMetadata> informer) {
        Api.listen(informer, _ -> wake());
    }

    /// Goes on when one item fails, and then fails itself.
    protected static <T> void forEach(Collection<T> items, Consumer<T> action) {
        var failures = new ArrayList<RuntimeException>();
        for (T item : items) {
            try {
                Api.unlessRaceLost(() -> action.accept(item));
            } catch (RuntimeException failure) {
                failures.add(failure);
            }
        }
        if (!failures.isEmpty()) {
            throw failures.getFirst();
        }
    }

    @Override
    protected final int workers() {
        return 1;
    }

    @Override
    protected final Requeue pass(Namespace placeholder) {
        Instant now = clock.monotonic();
        roundIsDue = now.isBefore(restsUntil);
        if (roundIsDue) {
            return Requeue.after(Duration.between(now, restsUntil));
        }
        try {
            Requeue next = round();
            outage.succeeded();
            return next;
        } catch (RuntimeException failure) {
            outage.failed(failure);
            return Requeue.after(INTERVAL);
        } finally {
            restsUntil = clock.monotonic().plus(INTERVAL);
        }
    }
}
