package io.keelson.devtools.bench.store;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Probe;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.measure.Scatter;
import io.keelson.devtools.bench.measure.Stopwatch;
import io.keelson.devtools.bench.measure.Workspace;
import io.keelson.devtools.bench.systems.BenchCluster;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.LocalCluster;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Usage;
import java.util.List;
import java.util.stream.LongStream;

/// An agent's memory under a large, thin volume whose snapshots differ all over, each by little.
public record HistorySection(Workspace workspace, BenchCluster keelson, Report report) {
    private static final long SIZE_BYTES = 400L << 30;
    private static final int STRIDE_BLOCKS = (64 << 20) / Fio.BLOCK_BYTES;
    private static final long WRITES = SIZE_BYTES / Fio.BLOCK_BYTES / STRIDE_BLOCKS;
    private static final int SNAPSHOTS = 256;
    private static final int LIMIT_MIB = 600;

    public void measure() {
        workspace.requireFree(3 * 3 * SNAPSHOTS * WRITES * Fio.BLOCK_BYTES, "history");
        Volume volume = keelson.localVolume(SIZE_BYTES);
        String uri = volume.uri();
        for (int count = 0; count < SNAPSHOTS; count++) {
            long offset = (long) count * STRIDE_BLOCKS / SNAPSHOTS;
            Scatter.write(uri, LongStream.range(0, WRITES).map(index -> index * STRIDE_BLOCKS + offset));
            volume.snapshot(volume.name() + "-" + count);
            Report.progress("with %d snapshots, an agent's peak memory (MiB)".formatted(count + 1), peak());
        }
        report.addUnder("400Gi with 256 snapshots: an agent's peak memory (MiB)", List.of(peak()), "", LIMIT_MIB);
        LocalCluster cluster = keelson.cluster();
        Daemon.killTogether(cluster.daemons(Home.NODES));
        Home.NODES.forEach(cluster::start);
        double seconds = Stopwatch.seconds(() -> Probe.awaitWrite(uri));
        volume.awaitHealthy();
        report.addUnder(
                "the same, after all agents were killed and started",
                List.of(peak()),
                "first write after " + Report.number(seconds) + " s",
                LIMIT_MIB);
        volume.deleteSnapshots();
        volume.delete();
    }

    private double peak() {
        return keelson.most(Usage::peakMebibytes);
    }
}
