package io.keelson.operator;

import io.keelson.telemetry.Series;
import io.keelson.telemetry.StatusServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Answers the kubelet's probes and Prometheus' scrapes.
final class Monitoring {
    static final Duration STALE_AFTER = Duration.ofSeconds(30);

    private final InstantSource clock;
    private volatile @Nullable Consumer<Series> cluster;
    private volatile Instant lastHeard = Instant.MIN;

    Monitoring(InstantSource clock) {
        this.clock = clock;
    }

    /// Only readiness waits for the API server: a restart would not bring that back.
    void serveProbes(int port) throws IOException {
        var server = new StatusServer(new InetSocketAddress(port), "--health-port");
        server.serveProbe("/healthz", () -> true, "");
        server.serveProbe("/readyz", () -> cluster != null, "the cluster has not been read yet");
    }

    void serveMetrics(InetSocketAddress address) throws IOException {
        new StatusServer(address, "--metrics-address").serveMetrics(this::collect);
    }

    void becomeReady(Consumer<Series> clusterSeries) {
        cluster = clusterSeries;
    }

    void apiServerAnswered() {
        lastHeard = clock.instant();
    }

    /// An operator that is cut off says nothing of the cluster, or its old view would be mixed with the other's.
    void collect(Series series) {
        Consumer<Series> current = clock.instant().isBefore(lastHeard.plus(STALE_AFTER)) ? cluster : null;
        boolean ready = current != null;
        series.all().gauge("keelson_operator_ready", "It has read the cluster, and the API server answers.", ready);
        if (current != null) {
            current.accept(series);
        }
    }
}
