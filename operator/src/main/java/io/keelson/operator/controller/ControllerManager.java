package io.keelson.operator.controller;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.config.Cloner;
import io.javaoperatorsdk.operator.api.config.ConfigurationService;
import io.javaoperatorsdk.operator.api.config.ResolvedControllerConfiguration;
import io.javaoperatorsdk.operator.api.config.informer.InformerConfiguration;
import io.javaoperatorsdk.operator.api.monitoring.Metrics;
import io.javaoperatorsdk.operator.api.reconciler.Cleaner;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.filter.OnUpdateFilter;
import io.javaoperatorsdk.operator.processing.retry.GenericRetry;
import io.javaoperatorsdk.operator.processing.retry.Retry;
import io.keelson.crds.Names;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/// Starts controllers. The SDK has one pool of threads for each `Operator`, so each controller gets an `Operator` of
/// its own, and no failover waits behind other work.
///
/// @param pools makes a pool of so many threads
public record ControllerManager(KubernetesClient client, IntFunction<ExecutorService> pools) {
    /// For what the SDK does by itself, which is to write the finalizer of a `Cleaner`.
    private static final Retry RETRY =
            new GenericRetry().setInitialInterval(50).setMaxInterval(1000).withoutMaxAttempts();

    private static final Cloner NO_COPIES = new Cloner() {
        @Override
        public <R extends HasMetadata> R clone(R object) {
            return object;
        }
    };

    public void startAll(Controller<?>... controllers) {
        Stream.of(controllers).forEach(this::start);
    }

    /// Its primaries must have been listed. To stop the result also stops their watch.
    public <P extends HasMetadata> Operator start(Controller<P> controller) {
        var operator = new Operator(settings -> settings.withKubernetesClient(
                        SharedInformers.offering(client, controller.primaries.shared()))
                .withCloseClientOnStop(false)
                .withExecutorService(pools.apply(controller.workers()))
                .withUseSSAToPatchPrimaryResource(false)
                // The SDK changes the object to which it adds a finalizer.
                .withResourceCloner(controller instanceof Cleaner<?> ? null : NO_COPIES)
                .withMetrics(new Metrics() {
                    @Override
                    public void cleanupDone(ResourceID id, Map<String, Object> metadata) {
                        controller.forgotten(id);
                    }
                }));
        operator.register(controller, configuration(controller, operator.getConfigurationService()));
        operator.start();
        return operator;
    }

    private static <P extends HasMetadata> ResolvedControllerConfiguration<P> configuration(
            Controller<P> controller, ConfigurationService service) {
        Class<P> type = controller.primaries.shared().getApiTypeClass();
        OnUpdateFilter<P> filter = (primary, _) -> controller.needsPass(primary);
        return new ResolvedControllerConfiguration<>(
                controller.getClass().getName(),
                /* generationAware= */ false,
                controller.getClass().getName(),
                RETRY,
                /* rateLimiter= */ null,
                /* maxReconciliationInterval= */ null,
                Names.FINALIZER,
                Map.of(),
                Names.GROUP,
                service,
                InformerConfiguration.builder(type).withOnUpdateFilter(filter).buildForController(),
                // Otherwise only a Cleaner hears of an object that is marked for deletion.
                /* triggerReconcilerOnAllEvents= */ !(controller instanceof Cleaner<?>),
                /* defaultFilters= */ false,
                /* workflowSpec= */ null);
    }
}
