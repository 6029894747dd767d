package io.keelson.devtools.bench.scores;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Job;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.systems.Ceph;
import io.keelson.devtools.bench.systems.DiskLimit;
import io.keelson.devtools.bench.systems.KeelsonVolume;
import io.keelson.devtools.bench.systems.QemuQuorum;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/// What the eight jobs must reach.
public final class Targets {
    private record Target(String system, double factor) {}

    private static final String NOT_RUN = "no peer ran";
    private static final Map<Job, Target> RATES = Map.of(
            Job.A, new Target(QemuQuorum.NAME, 2.5),
            Job.B, new Target(QemuQuorum.NAME, 3),
            Job.C, new Target(QemuQuorum.NAME, 2),
            Job.D, new Target(Ceph.NAME, 6),
            Job.E, new Target(Ceph.NAME, 4),
            Job.F, new Target(DiskLimit.NAME, 0.85),
            Job.G, new Target(Ceph.NAME, 2),
            Job.H, new Target(QemuQuorum.NAME, 2.5));

    private Targets() {}

    public static List<List<String>> table(Scores scores) {
        var rows = new ArrayList<List<String>>();
        rows.add(List.of("job", "ratio", "target", "p99 over the best peer's", "target"));
        for (Job job : scores.jobs()) {
            Target target = Objects.requireNonNull(RATES.get(job));
            String wanted = "%sx %s".formatted(Report.number(target.factor()), target.system());
            Optional<Double> rate = scores.ratio(target.system(), job);
            Optional<Double> tail = tailRatio(scores, job);
            rows.add(List.of(
                    job.title(),
                    rate.map(Report::number).orElse(""),
                    rate.map(ratio -> Report.verdict(wanted, ratio >= target.factor()))
                            .orElse(wanted + ": not run"),
                    tail.map(Report::number).orElse(""),
                    tail.map(ratio -> Report.verdict("at most 1", ratio <= 1)).orElse(NOT_RUN)));
        }
        return rows;
    }

    private static Optional<Double> tailRatio(Scores scores, Job job) {
        return Stream.of(QemuQuorum.NAME, Ceph.NAME)
                .flatMap(peer -> scores.median(peer, job, Fio.Result::p99Micros).stream())
                .min(Double::compare)
                .flatMap(best -> scores.median(KeelsonVolume.NAME, job, Fio.Result::p99Micros)
                        .map(ours -> ours / best));
    }
}
