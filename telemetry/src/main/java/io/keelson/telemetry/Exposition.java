package io.keelson.telemetry;

import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.registry.MultiCollector;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Consumer;

/// Micrometer's registry: its own meters of the JVM, and a new [Series] at each scrape.
public final class Exposition {
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    public Exposition(Consumer<Series> source) {
        new JvmMemoryMetrics().bindTo(registry);
        new UptimeMetrics().bindTo(registry);
        MultiCollector collector = () -> {
            var series = new Series();
            source.accept(series);
            return series.snapshots();
        };
        registry.getPrometheusRegistry().register(collector);
    }

    /// Writes nothing if the source throws.
    public void writeTo(OutputStream output) throws IOException {
        registry.scrape(output);
    }
}
