package io.keelson.devtools.bench.store;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Job;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.measure.Scatter;
import io.keelson.devtools.bench.measure.Workspace;
import io.keelson.devtools.bench.systems.BenchCluster;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/// The disk that stores take beyond their data.
public record SpaceSection(Workspace workspace, BenchCluster keelson, Fio fio, Report report) {
    /// Longer than a store takes to notice that it is idle, and to give space back.
    private static final Duration REST = Duration.ofSeconds(6);

    private static final int SCATTERED_MIB = 16;
    private static final double SCATTERED_FACTOR = 1.5;

    private static final int TRIMMED_MIB = 256;
    private static final int STRIDE_BYTES = 256 << 10;
    /// The blocks that the trims leave, and a tenth for the map and the checksums.
    private static final double LEFT_MIB = 1.1 * TRIMMED_MIB * Fio.BLOCK_BYTES / STRIDE_BYTES;

    private static final int SMALL_VOLUMES = 30;
    private static final int SMALL_MIB = 32;
    private static final int MIB_FOR_EACH_DISK = 1024;
    private static final Duration FROZEN = Duration.ofSeconds(30);

    public void measure() {
        workspace.requireFree(24L << 30, "space");
        scatteredAfterSnapshot();
        trimmedUnderSnapshot();
        behindFrozenNode();
    }

    private void scatteredAfterSnapshot() {
        Volume volume = keelson.filledVolume(fio);
        volume.snapshot(volume.name());
        double before = mebibytesAtRest(volume);
        long blocks = (long) SCATTERED_MIB * Fio.MEBIBYTE / Fio.BLOCK_BYTES;
        Scatter.write(volume.uri(), Scatter.randomBlocks(0, fio.sizeBytes(), blocks));
        double taken = mebibytesAtRest(volume) - before;
        report.addAtMost(
                "disk for 16 MiB of scattered 4K writes after a snapshot, over that",
                List.of(taken / SCATTERED_MIB),
                Report.number(taken) + " MiB",
                SCATTERED_FACTOR);
        volume.deleteSnapshots();
        volume.delete();
    }

    private void trimmedUnderSnapshot() {
        long bytes = (long) TRIMMED_MIB * Fio.MEBIBYTE;
        Volume volume = keelson.filledVolume(fio.over(bytes));
        volume.snapshot(volume.name());
        Stream<Request> trims = LongStream.range(0, bytes / STRIDE_BYTES)
                .mapToObj(
                        index -> Request.trim(index * STRIDE_BYTES + Fio.BLOCK_BYTES, STRIDE_BYTES - Fio.BLOCK_BYTES));
        NbdClient.streamTo(volume.uri(), trims, Job.C.depth(), () -> {});
        volume.deleteSnapshots();
        report.addAtMost(
                "disk left of 256 MiB that was trimmed to 4 under a snapshot, once that is gone (MiB)",
                List.of(mebibytesAtRest(volume)),
                "",
                LEFT_MIB);
        volume.delete();
    }

    private void behindFrozenNode() {
        Fio small = fio.over((long) SMALL_MIB * Fio.MEBIBYTE).lasting(FROZEN);
        List<Volume> volumes = Stream.generate(() -> keelson.localVolume(small.sizeBytes()))
                .limit(SMALL_VOLUMES)
                .toList();
        List<List<String>> engines =
                volumes.stream().map(volume -> Fio.nbd(volume.uri())).toList();
        engines.forEach(small::fill);
        Daemon frozen = keelson.cluster().daemon(Home.NODES.getLast());
        frozen.freeze();
        double peak = peakMebibytesDuring(() -> small.ratesTogether(engines, Job.F));
        frozen.thaw();
        int replicas = 3 * SMALL_VOLUMES * SMALL_MIB;
        report.addAtMost(
                "most disk for 30 volumes of 32Mi under 1M writes, with a node frozen (MiB)",
                List.of(peak),
                "their replicas: " + Report.number(replicas),
                2 * replicas + Home.NODES.size() * MIB_FOR_EACH_DISK);
        volumes.forEach(Volume::delete);
    }

    private double peakMebibytesDuring(Runnable load) {
        var running = CompletableFuture.runAsync(load, Thread.ofPlatform().daemon()::start);
        double peak = 0;
        do {
            Await.pause(Duration.ofSeconds(1));
            peak = Math.max(peak, keelson.storedMebibytes());
        } while (!running.isDone());
        running.join();
        return peak;
    }

    /// The size of the primary's store, once that has stopped changing.
    private double mebibytesAtRest(Volume volume) {
        Path store = volume.primary().store(volume.api());
        Await.until(store + " to come to rest", () -> {
            long before = Folders.usedBytes(store);
            Await.pause(REST);
            return Folders.usedBytes(store) == before;
        });
        return (double) Folders.usedBytes(store) / Fio.MEBIBYTE;
    }
}
