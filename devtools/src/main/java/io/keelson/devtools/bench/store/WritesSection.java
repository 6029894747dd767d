package io.keelson.devtools.bench.store;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Job;
import io.keelson.devtools.bench.measure.Load;
import io.keelson.devtools.bench.measure.Ratio;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.measure.Workspace;
import io.keelson.devtools.bench.systems.BenchCluster;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/// The writes that a store's layout can make slow: small ones just after a snapshot, and those of middling size.
public record WritesSection(Workspace workspace, BenchCluster keelson, Fio fio, Report report, int repeats) {
    private static final Duration PERIOD = Duration.ofSeconds(2);
    private static final double SHARE_OF_SPEED = 0.8;
    private static final int PAUSE_MILLIS = 10;
    private static final int MIDDLING_KIB = 64;

    public void measure(int warmUpSeconds) {
        Volume volume = keelson.filledVolume(fio);
        List<String> engine = Fio.nbd(volume.uri());
        fio.warmUp(engine, warmUpSeconds);
        afterSnapshots(volume);
        middlingOverLarge(engine);
        volume.delete();
    }

    /// The first snapshot is not measured, since it may run code that is not compiled yet.
    private void afterSnapshots(Volume volume) {
        var before = new ArrayList<Period>();
        var after = new ArrayList<Period>();
        try (var load = new Load(volume.uri(), Job.C.depth())) {
            for (int repeat = 0; repeat <= repeats; repeat++) {
                Await.pause(PERIOD);
                before.add(Period.of(load));
                volume.snapshot(volume.name() + "-" + repeat);
                after.add(Period.of(load));
                volume.deleteSnapshots();
            }
        }
        before.removeFirst();
        after.removeFirst();
        new Ratio(rates(after), rates(before))
                .addTo(report, "4K writes in the 2 s after a snapshot, over those before (IOPS)", SHARE_OF_SPEED);
        report.addUnder(
                "their longest pause (ms)", pauses(after), "before: " + Report.summary(pauses(before)), PAUSE_MILLIS);
    }

    private void middlingOverLarge(List<String> engine) {
        var middling = Job.random(MIDDLING_KIB + "K writes", "randwrite", MIDDLING_KIB + "k");
        Ratio.inTurns(repeats, () -> rate(engine, middling) * MIDDLING_KIB / 1024, () -> rate(engine, Job.F))
                .addTo(report, "64K random writes over 1M sequential ones (MiB/s)", SHARE_OF_SPEED);
    }

    private double rate(List<String> engine, Job job) {
        workspace.sync();
        return fio.measure(engine, job).rate();
    }

    private static List<Double> rates(List<Period> periods) {
        return periods.stream().map(Period::rate).toList();
    }

    private static List<Double> pauses(List<Period> periods) {
        return periods.stream().map(Period::pauseMillis).toList();
    }

    private record Period(double rate, double pauseMillis) {
        static Period of(Load load) {
            var rate = new ArrayList<Double>();
            double pause = load.longestPauseSecondsDuring(
                    () -> rate.add(load.writesPerSecondDuring(() -> Await.pause(PERIOD))));
            return new Period(rate.getFirst(), 1000 * pause);
        }
    }
}
