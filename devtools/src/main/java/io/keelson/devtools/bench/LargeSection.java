package io.keelson.devtools.bench;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Job;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.measure.Workspace;
import io.keelson.devtools.bench.scores.Scores;
import io.keelson.devtools.bench.systems.BenchCluster;
import io.keelson.devtools.bench.systems.Ceph;
import io.keelson.devtools.bench.systems.KeelsonVolume;
import io.keelson.devtools.bench.systems.SharedCluster;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.Usage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/// Minutes of random writes over a volume that no cache holds, and then cold reads of it. The systems run one after
/// the other, so that the disk needs room for only one.
final class LargeSection {
    private static final String DISK = "disk";
    private static final List<Job> READS = List.of(Job.D, Job.G);
    private static final int WINDOW_SECONDS = 10;
    private static final double STEADY_SHARE = 0.7;
    private static final double TIMES_CEPH = 2;
    private static final double SHARE_OF_DISK = 0.8;
    /// For each replica's WAL, checksums and retained slots.
    private static final long OVERHEAD_BYTES = 2L << 30;

    private final SharedCluster shared;
    private final Settings settings;
    private final Report report;
    private final Workspace workspace;
    private final Fio fio;
    private final Scores scores = new Scores();
    private final String name;

    LargeSection(Workspace workspace, SharedCluster shared, Fio fio, Settings settings, Report report) {
        this.shared = shared;
        this.settings = settings;
        this.report = report;
        this.workspace = workspace;
        this.fio = fio.over((long) settings.largeGibibytes << 30);
        name = settings.largeGibibytes + " GiB";
    }

    void measure() {
        shared.attempt("large, Keelson", this::keelson);
        shared.stop();
        if (settings.withCeph()) {
            shared.attempt("large, Ceph", this::ceph);
        }
        report.addTable(name + ": long writes, then cold reads", scores.table());
        judge("writes", Job.C);
        READS.forEach(job -> judge("cold " + job.description(), job));
    }

    private void keelson() {
        BenchCluster keelson = shared.fresh();
        workspace.requireFree(3 * (fio.sizeBytes() + OVERHEAD_BYTES), "Keelson");
        Volume volume = keelson.localVolume(fio.sizeBytes());
        List<String> engine = Fio.nbd(volume.uri());
        long epoch = volume.epoch();
        fio.fill(engine);
        fio.warmUp(engine, settings.warmUpSeconds);
        write(KeelsonVolume.NAME, engine, settings.largeSeconds);
        long elections = volume.epoch() - epoch;
        report.add(name + ": elections", Long.toString(elections), "", "none", elections == 0);
        report.addUnder(name + ": an agent's peak memory (MiB)", List.of(keelson.most(Usage::peakMebibytes)), "", 400);
        Await.pause(Comparison.CHECKPOINT);
        List<Path> files = volume.voters().stream()
                .flatMap(replica -> filesUnder(replica.store(volume.api())).stream())
                .toList();
        read(KeelsonVolume.NAME, engine, () -> evict(files));
        Path data = Collections.max(
                files, Comparator.comparingLong(file -> file.toFile().length()));
        read(DISK, List.of("--ioengine=libaio", "--direct=1", "--readonly", "--filename=" + link(data)), () -> {});
    }

    private void ceph() {
        try (var ceph = new Ceph(workspace, fio.sizeBytes())) {
            fio.fill(ceph.engine());
            write(Ceph.NAME, ceph.engine(), settings.largeCephSeconds);
            read(Ceph.NAME, ceph.engine(), ceph::dropCaches);
        }
    }

    private void write(String system, List<String> engine, int seconds) {
        workspace.sync();
        Path log = workspace.scratch().resolve(system);
        var logged = new ArrayList<>(engine);
        logged.addAll(List.of("--write_iops_log=" + log, "--log_avg_msec=1000"));
        scores.add(system, Job.C, fio.lasting(Duration.ofSeconds(seconds)).measure(logged, Job.C));
        List<Double> rates =
                windowRates(Folders.read(Path.of(log + "_iops.1.log")).orElseThrow(), seconds);
        System.err.println(
                system + "'s windows: " + rates.stream().map(Report::number).toList());
        double share = Collections.min(rates) / Report.median(rates);
        String what =
                "%s, %s s of writes, %s: slowest %d s over the median".formatted(name, seconds, system, WINDOW_SECONDS);
        String beside = "IOPS: " + Report.summary(rates);
        if (system.equals(KeelsonVolume.NAME)) {
            report.addAtLeast(what, List.of(share), beside, STEADY_SHARE);
        } else {
            report.add(what, "", Report.number(share) + "; " + beside);
        }
    }

    /// The mean rate of each whole window. A line of fio's log is a time in milliseconds and the rate up to then.
    static List<Double> windowRates(String log, int seconds) {
        int width = Math.min(WINDOW_SECONDS, seconds);
        var rates = new double[seconds / width];
        int second = 0;
        for (String line : log.lines().toList()) {
            String[] fields = line.split(",", -1);
            long until = Math.min(Math.round(Long.parseLong(fields[0]) / 1000.0), (long) rates.length * width);
            for (; second < until; second++) {
                rates[second / width] += Double.parseDouble(fields[1]) / width;
            }
        }
        return Arrays.stream(rates).boxed().toList();
    }

    private void read(String system, List<String> engine, Runnable dropCaches) {
        for (int repeat = 0; repeat < settings.repeats; repeat++) {
            for (Job job : READS) {
                workspace.sync();
                dropCaches.run();
                scores.add(system, job, fio.measureOnePass(engine, job));
            }
        }
    }

    private void judge(String what, Job job) {
        Optional<Double> ceph = scores.ratio(Ceph.NAME, job);
        Optional<Double> disk = scores.ratio(DISK, job);
        if (ceph.isPresent() || disk.isPresent()) {
            report.add(
                    "%s, %s: over Ceph".formatted(name, what),
                    ceph.map(Report::number).orElse(""),
                    disk.map(share -> "over the disk: " + Report.number(share)).orElse(""),
                    job.writes() ? "2x Ceph" : "2x Ceph, or 0.8x the disk",
                    ceph.orElse(0.0) >= TIMES_CEPH || disk.orElse(0.0) >= SHARE_OF_DISK);
        }
    }

    /// fio splits a file's name at colons, which the user's directory may hold.
    private Path link(Path file) {
        return Folders.unchecked(
                () -> Files.createSymbolicLink(workspace.scratch().resolve("data"), file));
    }

    /// Drops the pages of these files alone, which needs no root and leaves the rest of the machine warm.
    private static void evict(List<Path> files) {
        files.stream()
                .filter(Files::exists)
                .forEach(file -> Command.of("dd", "if=" + file, "iflag=nocache", "count=0")
                        .run());
    }

    private static List<Path> filesUnder(Path path) {
        return Files.isDirectory(path)
                ? Folders.list(path).stream()
                        .flatMap(entry -> filesUnder(entry).stream())
                        .toList()
                : List.of(path);
    }
}
