package io.keelson.e2e.bench;

import io.keelson.e2e.cluster.Api;
import io.keelson.e2e.cluster.Kind;
import io.keelson.e2e.cluster.Volume;
import io.keelson.e2e.nbd.NbdClient;
import io.keelson.e2e.nbd.Request;
import io.keelson.e2e.system.Await;
import io.keelson.e2e.system.Folders;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/// What taking, keeping and restoring snapshots costs, on a volume that is full of data.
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

    private final Run run;
    private final Workshop workshop;
    private final Keelson keelson;
    private final Api api;
    private final long dataBytes;
    private final long sizeBytes;
    private final Fio fio;
    private final String name;
    private int taken;

    SnapshotSection(Run run, Workshop workshop) {
        this.run = run;
        this.workshop = workshop;
        keelson = run.keelson();
        api = keelson.cluster().api();
        dataBytes = (long) Math.ceil(run.settings.snapshotGibibytes * 1024) * Fio.MEBIBYTE;
        sizeBytes = Math.max(dataBytes, Fio.VOLUME_BYTES);
        fio = run.fio.over(Math.min(dataBytes, Fio.VOLUME_BYTES));
        name = "snapshots, " + Report.number(run.settings.snapshotGibibytes) + " GiB: ";
    }

    void measure() {
        workshop.requireFree(3 * (dataBytes + OVERHEAD_BYTES), "The volume");
        Volume volume = keelson.localVolume(sizeBytes);
        List<String> engine = Fio.nbd(volume.uri());
        fio.over(dataBytes).fill(engine);
        run.warmUp(engine);
        taking(volume);
        deleteAll(volume);
        keeping(volume);
        run.report.attempt(name + "restore", () -> restoring(volume));
        deleteAll(volume);
        volume.delete();
    }

    /// The first snapshot is not measured, since it runs code that is not compiled yet.
    private void taking(Volume volume) {
        var seconds = new ArrayList<Double>();
        var pauses = new ArrayList<Double>();
        var usualPauses = new ArrayList<Double>();
        take(volume);
        try (var load = new Load(volume.uri(), 1)) {
            for (int repeat = 0; repeat < run.settings.repeats; repeat++) {
                Await.pause(run.fio.ramp());
                usualPauses.add(1000 * load.longestPauseSecondsDuring(() -> Await.pause(AFTERMATH)));
                pauses.add(1000
                        * load.longestPauseSecondsDuring(() -> {
                            seconds.add(Stopwatch.seconds(() -> take(volume)));
                            Await.pause(AFTERMATH);
                        }));
            }
        }
        atMost("until Ready, under load (s)", seconds, "", READY_SECONDS);
        atMost("longest pause of writes (ms)", pauses, "with none: " + Report.summary(usualPauses), PAUSE_MILLIS);
    }

    /// Each snapshot differs from the one before. Writes are steady once all that the job touches has been rewritten.
    private void keeping(Volume volume) {
        List<String> engine = Fio.nbd(volume.uri());
        List<List<Double>> before = JOBS.stream().map(job -> rates(engine, job)).toList();
        for (int count = 0; count < MANY; count++) {
            writeMillis(volume, count, 1);
            take(volume);
        }
        run.report.add(
                name + "first 4K write to a place after a snapshot (ms)",
                Report.summary(writeMillis(volume, -1, FIRST_WRITES)),
                "the second: " + Report.summary(writeMillis(volume, -1, FIRST_WRITES)));
        double first = fio.lasting(Duration.ofSeconds(1)).measure(engine, Job.C).rate();
        run.report.add(
                name + "first second of " + Job.C.title() + " after a snapshot",
                Report.number(first),
                "with none: " + Report.summary(before.get(JOBS.indexOf(Job.C))));
        fio.fill(engine);
        for (Job job : JOBS) {
            List<Double> plain = before.get(JOBS.indexOf(job));
            List<Double> rates = rates(engine, job);
            atLeast(
                    "%s with %d, over none".formatted(job.title(), MANY),
                    Report.median(rates) / Report.median(plain),
                    Report.summary(rates) + " and " + Report.summary(plain),
                    SHARE_OF_SPEED);
        }
    }

    /// From the creation of the Volume until all three replicas hold the data.
    private void restoring(Volume source) {
        workshop.requireFree(3 * dataBytes, "The restore");
        var limit = new DiskLimit(run.fio, workshop.scratch());
        var rates = new ArrayList<Double>();
        var limits = new ArrayList<Double>();
        String spec = "{size: %d, source: {snapshot: %s}}".formatted(sizeBytes, take(source));
        for (int repeat = 0; repeat < run.settings.repeats; repeat++) {
            workshop.sync();
            limits.add(limit.measure(Job.F).rate());
            var restored = new Volume(api, source.name() + "-restored-" + repeat);
            double seconds = Stopwatch.seconds(() -> {
                api.create(Kind.VOLUME, restored.name(), spec);
                awaitFilled(restored);
            });
            rates.add(dataBytes / seconds / Fio.MEBIBYTE);
            restored.delete();
        }
        atLeast(
                "restore over the disk limit",
                Report.median(rates) / Report.median(limits),
                "MiB/s: " + Report.summary(rates) + " and " + Report.summary(limits),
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

    private List<Double> rates(List<String> engine, Job job) {
        workshop.sync();
        return IntStream.range(0, run.settings.repeats)
                .mapToObj(_ -> fio.measure(engine, job).rate())
                .toList();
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
        String snapshot = volume.name() + "-" + ++taken;
        api.create(Kind.SNAPSHOT, snapshot, "{volume: %s}".formatted(volume.name()));
        return api.await(Kind.SNAPSHOT, snapshot, "ready", found -> found.is("Ready"))
                .name();
    }

    private void deleteAll(Volume volume) {
        api.listOfVolume(Kind.SNAPSHOT, volume.name()).forEach(snapshot -> api.delete(Kind.SNAPSHOT, snapshot.name()));
        volume.await("rid of its snapshots", found -> !found.has("/status/authority/lineage/snapshots"));
    }

    private void atMost(String what, List<Double> values, String beside, double limit) {
        run.report.add(
                name + what,
                Report.summary(values),
                beside,
                "at most " + Report.number(limit),
                Report.median(values) <= limit);
    }

    private void atLeast(String what, double share, String beside, double limit) {
        run.report.add(name + what, Report.number(share), beside, "at least " + limit, share >= limit);
    }
}
