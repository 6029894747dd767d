package io.keelson.devtools.bench;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Job;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.systems.BenchCluster;
import io.keelson.devtools.cluster.Volume;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/// Many busy volumes on one node, beside one volume that is as large as all of them.
record BusySection(BenchCluster keelson, Fio fio, Settings settings, Report report) {
    private static final double FAIR_SHARE = 0.8;

    void measure() {

        int count = settings.busyVolumes;
        Fio small = fio.over(Math.max(1, Fio.VOLUME_BYTES / count / Fio.MEBIBYTE) * Fio.MEBIBYTE);
        Volume single = keelson.localVolume(Fio.VOLUME_BYTES);
        List<Volume> many = Stream.generate(() -> keelson.localVolume(small.sizeBytes()))
                .limit(count)
                .toList();
        List<String> one = Fio.nbd(single.uri());
        List<List<String>> engines =
                many.stream().map(volume -> Fio.nbd(volume.uri())).toList();
        fio.fill(one);
        engines.forEach(small::fill);
        fio.warmUp(one, settings.warmUpSeconds);
        small.ratesTogether(engines, Job.H);
        List.of(Job.D, Job.C).forEach(job -> compare(job, one, small, engines));
        single.delete();
        many.forEach(Volume::delete);
    }

    private void compare(Job job, List<String> one, Fio small, List<List<String>> engines) {
        var alone = new ArrayList<Double>();
        var together = new ArrayList<Double>();
        var fairness = new ArrayList<Double>();
        for (int repeat = 0; repeat < settings.repeats; repeat++) {
            alone.add(fio.measure(one, job).rate());
            List<Double> rates = small.ratesTogether(engines, job);
            together.add(rates.stream().reduce(0.0, Double::sum));
            fairness.add(Collections.min(rates) / Collections.max(rates));
        }
        String what = "%d volumes, %s".formatted(engines.size(), job.description());
        report.add(
                what + ": together (IOPS)",
                Report.summary(together),
                "one: " + Report.summary(alone),
                "at least one's",
                Report.median(together) >= Report.median(alone));
        report.addAtLeast(what + ": slowest over fastest", fairness, "", FAIR_SHARE);
    }
}
