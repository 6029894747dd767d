package io.keelson.devtools.bench.store;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Job;
import io.keelson.devtools.bench.measure.Load;
import io.keelson.devtools.bench.measure.Ratio;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.measure.Workspace;
import io.keelson.devtools.bench.systems.BenchCluster;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Await;
import java.time.Duration;
import java.util.List;

/// Reads of a volume that has had a long time of random writes and snapshots, beside those of a fresh one.
public record AgedSection(Workspace workspace, BenchCluster keelson, Fio fio, Report report, int repeats) {
    private static final Duration INTERVAL = Duration.ofSeconds(15);
    /// Each snapshot may come to hold a whole copy of the volume, so the old ones go, as under a schedule.
    private static final int KEPT = 4;

    private static final List<Job> READS = List.of(Job.G, Job.D);
    private static final double SHARE_OF_SPEED = 0.8;

    public void measure(int minutes) {
        workspace.requireFree(3 * (KEPT + 5) * Fio.VOLUME_BYTES, "aged");
        Volume fresh = keelson.filledVolume(fio);
        Volume aged = keelson.filledVolume(fio);
        // The agents compile their reads before either volume is measured.
        READS.forEach(job -> rate(fresh, job));
        String name = "after %d min of writes and snapshots: ".formatted(minutes);
        try (var load = new Load(aged.uri(), Job.C.depth())) {
            double rate = load.writesPerSecondDuring(() -> takeSnapshots(aged, minutes));
            report.add(name + "the rate of those writes (IOPS)", Report.number(rate), "");
        }
        for (Job job : READS) {
            Ratio.inTurns(repeats, () -> rate(aged, job), () -> rate(fresh, job))
                    .addTo(report, name + job.title() + ", over a fresh volume", SHARE_OF_SPEED);
        }
        aged.deleteSnapshots();
        aged.delete();
        fresh.delete();
    }

    private void takeSnapshots(Volume volume, int minutes) {
        long total = Duration.ofMinutes(minutes).dividedBy(INTERVAL);
        for (long count = 0; count < total; count++) {
            long startNanos = System.nanoTime();
            volume.snapshot(volume.name() + "-" + count);
            if (count >= KEPT) {
                volume.api().delete(Kind.SNAPSHOT, volume.name() + "-" + (count - KEPT));
            }
            Duration left = INTERVAL.minusNanos(System.nanoTime() - startNanos);
            Await.pause(left.isNegative() ? Duration.ZERO : left);
        }
    }

    private double rate(Volume volume, Job job) {
        return fio.measure(Fio.nbd(volume.uri()), job).rate();
    }
}
