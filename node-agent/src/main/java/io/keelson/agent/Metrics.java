package io.keelson.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.keelson.agent.attachment.NodeCounters;
import io.keelson.agent.disks.DataDirectories;
import io.keelson.agent.replication.RotFinding;
import io.keelson.agent.replication.RotServices;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.Closeable;
import java.io.IOException;
import java.net.BindException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;

/// Serves `/metrics` and `/healthz`.
final class Metrics implements Closeable {
    private static final Duration LOOP_PATIENCE = Duration.ofSeconds(2);

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final HttpServer server;

    Metrics(InetSocketAddress address, Executor loop, NodeCounters counters, DataDirectories directories)
            throws IOException {
        count("keelson.client.reads", counters, NodeCounters::reads);
        count("keelson.client.writes", counters, NodeCounters::writes);
        count("keelson.client.read.bytes", counters, NodeCounters::readBytes);
        count("keelson.client.written.bytes", counters, NodeCounters::writtenBytes);
        for (int index = 0; index < directories.reports().size(); index++) {
            int position = index;
            Gauge.builder(
                            "keelson.disk.free.bytes",
                            () -> directories.reports().get(position).space().freeBytes())
                    .tag("directory", directories.reports().get(position).directory())
                    .register(registry);
        }
        new JvmMemoryMetrics().bindTo(registry);
        try {
            server = HttpServer.create(address, 0);
        } catch (BindException failure) {
            throw new StartupException("Cannot serve metrics on %s: %s. Choose another --metrics-address."
                    .formatted(address, failure.getMessage()));
        }
        server.createContext("/metrics", exchange -> reply(exchange, HttpURLConnection.HTTP_OK, registry.scrape()));
        server.createContext("/healthz", exchange -> checkHealth(exchange, loop));
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.start();
    }

    void count(RotServices rot) {
        for (RotFinding.Kind kind : RotFinding.Kind.values()) {
            String name = "keelson.rot." + kind.name().toLowerCase(Locale.ROOT).replace('_', '.');
            FunctionCounter.builder(name, rot, totals -> (double) totals.total(kind))
                    .register(registry);
        }
        FunctionCounter.builder("keelson.scrub.read.bytes", rot, RotServices::scrubbedBytes)
                .register(registry);
    }

    private void count(String name, NodeCounters counters, ToDoubleFunction<NodeCounters> value) {
        FunctionCounter.builder(name, counters, value).register(registry);
    }

    /// The API server plays no part: restarting an agent because that is away would stop I/O that needs none.
    private static void checkHealth(HttpExchange exchange, Executor loop) throws IOException {
        boolean turning = CompletableFuture.supplyAsync(() -> true, loop)
                .completeOnTimeout(false, LOOP_PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        if (turning) {
            reply(exchange, HttpURLConnection.HTTP_OK, "ok\n");
        } else {
            reply(exchange, HttpURLConnection.HTTP_UNAVAILABLE, "the event loop is stuck\n");
        }
    }

    private static void reply(HttpExchange exchange, int code, String text) throws IOException {
        try (exchange) {
            byte[] body = text.getBytes(UTF_8);
            exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
            exchange.sendResponseHeaders(code, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    @Override
    public void close() {
        server.stop(0);
        registry.close();
    }
}
