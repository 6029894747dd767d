package io.keelson.operator.controller;

import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.keelson.kube.Api;
import io.keelson.kube.Informer;
import io.keelson.kube.Outage;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.function.Consumer;
import java.util.stream.Stream;

/// A controller whose subject is the cluster as a whole, or objects that no longer exist. It rests for a second between
/// two rounds, however many events come.
///
/// The SDK reconciles only objects, so its primary is a placeholder that exists in this process alone.
public abstract class ClusterController extends Controller<Namespace> {
    private static final Namespace PLACEHOLDER = new NamespaceBuilder()
            .withNewMetadata()
            .withName("cluster")
            .withResourceVersion("1")
            .endMetadata()
            .build();

    private final Outage outage;
    private volatile Instant restsUntil = Instant.MIN;

    /// A round begins when the rest ends, and sees all that changes until then.
    private volatile boolean roundIsDue;

    /// @param activity completes "Cannot ..."
    protected ClusterController(String activity, ApiClient api, Clock clock) {
        super(activity, new Informer<>(SharedInformers.holding(PLACEHOLDER)), api, clock);
        outage = new Outage(activity);
    }

    /// One that fails is made again after the rest.
    protected abstract void round();

    protected final void repeatAfter(Duration delay) {
        requeue(PLACEHOLDER, delay);
    }

    /// For a wait on something that is not watched.
    protected final void pollIf(boolean waiting) {
        pollIf(PLACEHOLDER, waiting);
    }

    protected final void wake() {
        if (!roundIsDue) {
            wake(PLACEHOLDER);
        }
    }

    protected final void wakeOn(Informer<?>... informers) {
        Stream.of(informers).forEach(informer -> informer.listen(_ -> wake()));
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
    protected final void pass(Namespace placeholder) {
        Instant now = clock.monotonic();
        roundIsDue = now.isBefore(restsUntil);
        if (roundIsDue) {
            repeatAfter(Duration.between(now, restsUntil));
            return;
        }
        try {
            round();
            outage.succeeded();
        } catch (RuntimeException failure) {
            outage.failed(failure);
            repeatAfter(POLL_INTERVAL);
        } finally {
            restsUntil = clock.monotonic().plus(POLL_INTERVAL);
        }
    }
}
