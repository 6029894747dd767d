package io.keelson.devtools.bench;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Load;
import io.keelson.devtools.bench.measure.Probe;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.measure.Stopwatch;
import io.keelson.devtools.bench.measure.Workspace;
import io.keelson.devtools.bench.systems.BenchCluster;
import io.keelson.devtools.cluster.LocalCluster;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.Usage;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/// A thin volume of many TiB, with a little data spread over all of it.
record HugeSection(Workspace workspace, BenchCluster keelson, Fio fio, Settings settings, Report report) {
    private static final int PIECES = 4096;
    private static final int PIECE_BYTES = 64 << 10;
    private static final int TRIM_BYTES = 1 << 30;
    private static final int DEPTH = 32;
    private static final int LIMIT_SECONDS = 10;

    void measure() {

        LocalCluster cluster = keelson.cluster();
        long startNanos = System.nanoTime();
        Volume volume = keelson.localVolume(sizeBytes());
        add("created", (System.nanoTime() - startNanos) / 1e9);
        String uri = volume.uri();
        ByteBuffer data = Load.randomData(PIECE_BYTES);
        send(uri, IntStream.range(0, PIECES).mapToObj(piece -> Request.write(endOf(piece) - PIECE_BYTES, data)));
        double peak = keelson.most(Usage::peakMebibytes);

        List<String> nodes = volume.voters().stream().map(Volume.Replica::node).toList();
        Daemon.killTogether(cluster.daemons(nodes));
        nodes.forEach(cluster::start);
        add("reopened, from the start of all three agents", Stopwatch.seconds(() -> expectAtEnd(uri, data)));
        volume.awaitHealthy();

        add(
                "rebuilt, with 256 MiB of data",
                new RecoverySection(workspace, keelson, fio, report, 1).rebuildSeconds(volume));
        add(
                "trimmed whole",
                Stopwatch.seconds(() -> send(
                        uri,
                        LongStream.range(0, sizeBytes() / TRIM_BYTES)
                                .mapToObj(index -> Request.trim(index * TRIM_BYTES, TRIM_BYTES)))));
        expectAtEnd(uri, ByteBuffer.allocate(PIECE_BYTES));
        report.addUnder(
                name() + ": an agent's peak memory (MiB)",
                List.of(Math.max(peak, keelson.most(Usage::peakMebibytes))),
                "",
                400);
        volume.delete();
    }

    private long sizeBytes() {
        return (long) settings.hugeTebibytes << 40;
    }

    private String name() {
        return settings.hugeTebibytes + " TiB thin";
    }

    private long endOf(int piece) {
        return sizeBytes() / PIECES * (piece + 1);
    }

    private void add(String what, double seconds) {
        report.addUnder("%s: %s (s)".formatted(name(), what), List.of(seconds), "", LIMIT_SECONDS);
    }

    private void expectAtEnd(String uri, ByteBuffer expected) {
        if (!Probe.awaitRead(uri, sizeBytes() - PIECE_BYTES, PIECE_BYTES).equals(expected)) {
            throw new Failure("The last bytes of the volume are wrong.");
        }
    }

    private static void send(String uri, Stream<Request> requests) {
        NbdClient.streamTo(uri, requests, DEPTH, () -> {});
    }
}
