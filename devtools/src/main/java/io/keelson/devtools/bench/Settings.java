package io.keelson.devtools.bench;

import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.system.Failure;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/// The sizes and durations of a run.
final class Settings {
    @Option(names = "--runtime", paramLabel = "SECONDS", description = "Measured time of each job.")
    int runtimeSeconds = 4;

    @Option(names = "--ramp", paramLabel = "SECONDS", description = "Unmeasured time before it.")
    int rampSeconds = 1;

    @Option(names = "--warm-up", paramLabel = "SECONDS", description = "Load on new agents, while they compile.")
    int warmUpSeconds = 15;

    @Option(names = "--repeats", paramLabel = "N", description = "Runs of each measurement.")
    int repeats = 3;

    @Option(names = "--alone", description = "Run no peer.")
    boolean alone;

    @Option(
            names = "--ceph",
            negatable = true,
            defaultValue = "true",
            fallbackValue = "true",
            description = "Have Ceph among the peers.")
    boolean ceph = true;

    @Option(names = "--minutes", paramLabel = "N", description = "Length of steady.")
    int steadyMinutes = 10;

    @Option(names = "--large-gib", paramLabel = "N", description = "Size of the volume of large.")
    int largeGibibytes = 20;

    @Option(names = "--large-seconds", paramLabel = "SECONDS", description = "How long large writes to Keelson.")
    int largeSeconds = 600;

    @Option(names = "--large-ceph-seconds", paramLabel = "SECONDS", description = "How long it writes to Ceph.")
    int largeCephSeconds = 600;

    @Option(
            names = "--snapshot-gib",
            paramLabel = "N",
            description = "Data under the snapshots, such as 0.5 or 20; needs three times that, and 10 GiB.")
    double snapshotGibibytes = 1;

    @Option(names = "--aged-minutes", paramLabel = "N", description = "How long aged writes.")
    int agedMinutes = 60;

    @Option(
            names = "--transfer-gib",
            paramLabel = "N",
            description = "Data in the image of transfer; needs six times that.")
    double transferGibibytes = 4;

    @Option(names = "--busy-volumes", paramLabel = "N", description = "Volumes of busy.")
    int busyVolumes = 10;

    @Option(names = "--volumes", paramLabel = "N", split = ",", description = "Volumes of each round of scale.")
    List<Integer> volumeCounts = List.of(50, 500);

    @Option(names = "--idle", paramLabel = "SECONDS", description = "How long scale and agent watch an idle cluster.")
    int idleSeconds = 20;

    @Option(names = "--huge-tib", paramLabel = "N", description = "Size of the volume of huge.")
    int hugeTebibytes = 16;

    @Option(names = "--pgbench-scale", paramLabel = "N", description = "Its tables, in units of about 15 MiB.")
    int pgbenchScale = 10;

    @Option(names = "--pgbench-seconds", paramLabel = "SECONDS", description = "Length of each run of pgbench.")
    int pgbenchSeconds = 10;

    @Option(
            names = "--directory",
            paramLabel = "DIR",
            description = "On the disk to measure; needs 25 GiB free, and 70 for large.")
    Path directory = Build.root().resolve("target");

    @Option(names = "--output", paramLabel = "DIR", description = "Where report.md and, from the jobs, chart.svg go.")
    Path output = Build.root().resolve("target/bench-results");

    Path output() {
        return output.toAbsolutePath();
    }

    boolean withCeph() {
        return ceph && !alone;
    }

    Duration idle() {
        return Duration.ofSeconds(idleSeconds);
    }

    void validate() {
        var counts = IntStream.of(
                runtimeSeconds,
                repeats,
                steadyMinutes,
                agedMinutes,
                largeGibibytes,
                largeSeconds,
                largeCephSeconds,
                (int) Math.ceil(transferGibibytes),
                (int) Math.ceil(snapshotGibibytes),
                busyVolumes,
                idleSeconds,
                hugeTebibytes,
                pgbenchScale,
                pgbenchSeconds);
        if (Stream.concat(counts.boxed(), volumeCounts.stream()).anyMatch(count -> count < 1)
                || rampSeconds < 0
                || warmUpSeconds < 0) {
            throw new Failure("--ramp and --warm-up must be at least 0, and every other number at least 1.");
        }
    }
}
