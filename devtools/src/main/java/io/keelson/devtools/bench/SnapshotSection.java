package io.keelson.devtools.bench;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Job;
import io.keelson.devtools.bench.measure.Load;
import io.keelson.devtools.bench.measure.Ratio;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.measure.Stopwatch;
import io.keelson.devtools.bench.measure.Workspace;
import io.keelson.devtools.bench.systems.BenchCluster;
import io.keelson.devtools.bench.systems.DiskLimit;
import io.keelson.devtools.cluster.Api;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Folders;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/// What taking, keeping and restoring snapshots costs, on volumes that are full of data.
final class SnapshotSection {
    private static final int MANY = 250;
    private static final List<Job> JOBS = List.of(Job.D, Job.G, Job.C, Job.F);
    private static final double READY_SECONDS = 1;
    private static final double PAUSE_MILLIS = 20;
    private static final double SHARE_OF_SPEED = 0.9;
    private static final double SHARE_OF_DISK = 0.8;
    private static final int FIRST_WRITES = 200;

    /// For each replica's WAL and checksums, and what is rewritten after the snapshots.
    private static final long OVERHEAD_BYTES = 3L << 30;

    /// A snapshot's cost may come after its commit, when the record is applied.
    private static final Duration AFTERMATH = Duration.ofMillis(500);

    private final Settings settings;
    private final Report report;
    private final Workspace workspace;
    private final BenchCluster keelson;
    private final Api api;
    private final long largeBytes;
    private final long smallBytes;
    private final Fio fio;
    private int taken;

    SnapshotSection(Workspace workspace, BenchCluster keelson, Fio fio, Settings settings, Report report) {
        this.settings = settings;
        this.report = report;
        this.workspace = workspace;
        this.keelson = keelson;
        api = keelson.cluster().api();
        largeBytes = (long) Math.ceil(settings.snapshotGibibytes * 1024) * Fio.MEBIBYTE;
        smallBytes = Math.min(largeBytes, Fio.VOLUME_BYTES);
        this.fio = fio.over(smallBytes);
    }

    /// Only taking a snapshot is measured on the large volume, which has the disk to itself.
    void measure() {
        workspace.requireFree(3 * (largeBytes + OVERHEAD_BYTES), "The volume");
        Volume small = keelson.filledVolume(fio);
        fio.warmUp(Fio.nbd(small.uri()), settings.warmUpSeconds);
        taking(small, smallBytes);
        report.attempt(name(smallBytes) + "restore", () -> restoring(small));
        keeping(small);
        small.deleteSnapshots();
        small.delete();
        if (largeBytes > smallBytes) {
            Volume large = keelson.filledVolume(fio.over(largeBytes));
            taking(large, largeBytes);
            large.delete();
        }
    }

    /// The first snapshot is not measured, since it may run code that is not compiled yet. Each is deleted before the
    /// next, which bounds the space, and leaves a period with none to compare with.
    private void taking(Volume volume, long dataBytes) {
        var seconds = new ArrayList<Double>();
        var pauses = new ArrayList<Double>();
        var usualPauses = new ArrayList<Double>();
        take(volume);
        volume.deleteSnapshots();
        workspace.sync();
        try (var load = new Load(volume.uri(), 1)) {
            for (int repeat = 0; repeat < settings.repeats; repeat++) {
                Await.pause(fio.ramp());
                usualPauses.add(1000 * load.longestPauseSecondsDuring(() -> Await.pause(AFTERMATH)));
                pauses.add(1000
                        * load.longestPauseSecondsDuring(() -> {
                            seconds.add(Stopwatch.seconds(() -> take(volume)));
                            Await.pause(AFTERMATH);
                        }));
                volume.deleteSnapshots();
            }
        }
        String name = name(dataBytes);
        report.addAtMost(name + "until Ready, under load (s)", seconds, "", READY_SECONDS);
        report.addAtMost(
                name + "longest pause of writes (ms)",
                pauses,
                "with none: " + Report.summary(usualPauses),
                PAUSE_MILLIS);
    }

    /// Each snapshot differs from the one before. Writes are steady once all that the job touches has been rewritten.
    private void keeping(Volume volume) {
        for (int count = 0; count < MANY; count++) {
            writeMillis(volume, count, 1);
            take(volume);
        }
        String name = name(smallBytes);
        report.add(
                name + "first 4K write to a place after a snapshot (ms)",
                Report.summary(writeMillis(volume, -1, FIRST_WRITES)),
                "the second: " + Report.summary(writeMillis(volume, -1, FIRST_WRITES)));
        List<String> engine = Fio.nbd(volume.uri());
        fio.fill(engine);
        Volume plain = keelson.filledVolume(fio);
        JOBS.forEach(job -> compare(job, engine, Fio.nbd(plain.uri())));
        plain.delete();
    }

    private void compare(Job job, List<String> withMany, List<String> withNone) {
        Ratio.inTurns(settings.repeats, () -> rate(withMany, job), () -> rate(withNone, job))
                .addTo(
                        report,
                        "%s%s with %d, over none".formatted(name(smallBytes), job.title(), MANY),
                        SHARE_OF_SPEED);
    }

    /// From the creation of the Volume until all three replicas hold the data. Making any volume takes a fixed time,
    /// which weighs on a small restore only, so the rate is given without it too.
    private void restoring(Volume source) {
        var seconds = new ArrayList<Double>();
        var emptySeconds = new ArrayList<Double>();
        var limits = new ArrayList<Double>();
        String spec = "{size: %d, source: {snapshot: %s}}".formatted(Fio.VOLUME_BYTES, take(source));
        try (Workspace logs = workspace.child()) {
            var limit = new DiskLimit(fio, logs.scratch());
            for (int repeat = 0; repeat < settings.repeats; repeat++) {
                workspace.sync();
                limits.add(limit.measure(Job.F).rate());
                emptySeconds.add(secondsToMake("empty-" + repeat, "{size: %d}".formatted(Fio.VOLUME_BYTES)));
                seconds.add(secondsToMake("restored-" + repeat, spec));
            }
        }
        source.deleteSnapshots();
        report.add(
                name(smallBytes) + "restore (s)",
                Report.summary(seconds),
                "an empty volume: " + Report.summary(emptySeconds));
        overLimit("restore", Report.median(seconds), limits);
        overLimit("restore less an empty volume's time,", Report.median(seconds) - Report.median(emptySeconds), limits);
    }

    private double secondsToMake(String name, String spec) {
        double seconds = Stopwatch.seconds(() -> awaitFilled(Volume.create(api, name, spec)));
        new Volume(api, name).delete();
        return seconds;
    }

    private void overLimit(String what, double seconds, List<Double> limits) {
        double rate = smallBytes / seconds / Fio.MEBIBYTE;
        atLeast(
                what + " over the disk limit",
                rate / Report.median(limits),
                "MiB/s: " + Report.number(rate) + " and " + Report.summary(limits),
                SHARE_OF_DISK);
    }

    /// No one wait is long enough for a large volume, so each is for progress.
    private static void awaitFilled(Volume volume) {
        String shown = "";
        while (!Volume.isHealthy(volume.get())) {
            String last = shown;
            shown = volume.await(
                            "fuller",
                            found -> Volume.isHealthy(found)
                                    || !found.text("/status/filled").equals(last))
                    .text("/status/filled");
        }
    }

    private double rate(List<String> engine, Job job) {
        workspace.sync();
        return fio.measure(engine, job).rate();
    }

    /// Single writes to places that the seed picks, and the time of each.
    private static List<Double> writeMillis(Volume volume, long seed, int count) {
        var random = new Random(seed);
        ByteBuffer block = Load.randomData(Fio.BLOCK_BYTES);
        String uri = volume.uri();
        return Folders.unchecked(() -> {
            var millis = new ArrayList<Double>();
            try (var client = NbdClient.connect(uri)) {
                while (millis.size() < count) {
                    long startNanos = System.nanoTime();
                    client.call(Request.write((long) random.nextInt(Fio.VOLUME_BLOCKS) * Fio.BLOCK_BYTES, block));
                    millis.add((System.nanoTime() - startNanos) / 1e6);
                }
            }
            return millis;
        });
    }

    private String take(Volume volume) {
        return volume.snapshot(volume.name() + "-" + ++taken).name();
    }

    private void atLeast(String what, double share, String beside, double limit) {
        report.addAtLeast(name(smallBytes) + what, List.of(share), beside, limit);
    }

    private static String name(long dataBytes) {
        return "snapshots, " + Report.number((double) dataBytes / Fio.VOLUME_BYTES) + " GiB: ";
    }
}
