package io.keelson.agent;

import static java.util.Objects.requireNonNullElse;

import io.keelson.agent.disks.DataDirectories;
import io.keelson.agent.disks.DiskReport;
import io.keelson.agent.disks.HostFilesystem;
import io.keelson.engine.client.NodeCounters;
import io.keelson.engine.node.Node;
import io.keelson.engine.node.VolumeFigures;
import io.keelson.engine.repair.RotFinding;
import io.keelson.telemetry.Series;
import io.keelson.telemetry.StatusServer;
import java.io.Closeable;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/// Serves an agent's `/metrics` and `/healthz`. The series are worked out at each scrape.
record Metrics(String name, Executor loop, Node node, DataDirectories directories) {
    private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(2);
    private static final Duration SCRAPE_TIMEOUT = Duration.ofSeconds(8);

    private record Copy(long loopThread, NodeCounters.Figures clients, List<VolumeFigures> volumes) {}

    Closeable serve(InetSocketAddress address) throws IOException {
        var server = new StatusServer(address, "--metrics-address");
        server.serveProbe("/healthz", this::isResponsive, "the event loop is stuck");
        server.serveMetrics(this::collect);
        return server;
    }

    /// The API server plays no part: restarting an agent because that is away would stop I/O that needs none.
    private boolean isResponsive() {
        return CompletableFuture.supplyAsync(() -> true, loop)
                .completeOnTimeout(false, PROBE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    /// The loop only copies its counts. All else is done on the scrape's own thread.
    private void collect(Series series) {
        Copy copy = CompletableFuture.supplyAsync(this::copy, loop)
                .orTimeout(SCRAPE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        addProcess(series.all().with("node", name), copy.loopThread);
        addClients(series.all(), copy.clients);
        addDisks(series.all());
        copy.volumes.forEach(volume -> VolumeSeries.add(series, name, volume));
    }

    private Copy copy() {
        return new Copy(Thread.currentThread().threadId(), node.counters().figures(), node.figures());
    }

    private static void addProcess(Series.Subject agent, long loopThread) {
        String version = requireNonNullElse(Metrics.class.getPackage().getImplementationVersion(), "unknown");
        agent.with("version", version).gauge("keelson_agent_info", "Always 1.", 1);
        agent.counter(
                "keelson_agent_loop_cpu_seconds_total",
                "Processor time of the thread that serves all volumes.",
                Math.max(0, ManagementFactory.getThreadMXBean().getThreadCpuTime(loopThread)) / 1e9);
    }

    private static void addClients(Series.Subject all, NodeCounters.Figures clients) {
        all.counter("keelson_client_reads_total", "Reads of all clients on this node.", clients.reads());
        all.counter("keelson_client_writes_total", "Writes of all clients on this node.", clients.writes());
        all.counter("keelson_client_read_bytes_total", "Bytes of those reads.", clients.readBytes());
        all.counter("keelson_client_written_bytes_total", "Bytes of those writes.", clients.writtenBytes());
    }

    private void addDisks(Series.Subject all) {
        var counted = new HashSet<HostFilesystem>();
        for (DiskReport disk : directories.reports()) {
            DiskReport.Space space = disk.space();
            if (space.filesystem() == null || counted.add(space.filesystem())) {
                all.with("directory", disk.directory())
                        .gauge("keelson_disk_free_bytes", "Free space of the filesystem.", space.freeBytes());
            }
        }
        for (RotFinding.Kind kind : RotFinding.Kind.values()) {
            String counter = "keelson_rot_" + VolumeSeries.word(kind) + "_total";
            all.counter(counter, "Damage that this node has found.", node.rotTotal(kind));
        }
        long scrubbedBytes = node.scrubbedBytes();
        all.counter("keelson_scrub_read_bytes_total", "What scrubs have read from this node's disks.", scrubbedBytes);
    }
}
