package io.keelson.devtools.bench.scores;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Job;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.systems.KeelsonVolume;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/// What each system reached at each job, over the repeats.
public final class Scores {
    private final Map<Job, Map<String, List<Fio.Result>>> results = new LinkedHashMap<>();

    public void add(String system, Job job, Fio.Result result) {
        results.computeIfAbsent(job, _ -> new LinkedHashMap<>())
                .computeIfAbsent(system, _ -> new ArrayList<>())
                .add(result);
        System.err.printf(
                "%s, %s: %s, p99 %s us, CPU %s us%n",
                job.title(),
                system,
                Report.number(result.rate()),
                Report.number(result.p99Micros()),
                Report.number(result.cpuMicros()));
    }

    public List<Job> jobs() {
        return List.copyOf(results.keySet());
    }

    /// Empty for a system that did not run the job.
    public Optional<Double> median(String system, Job job, ToDoubleFunction<Fio.Result> field) {
        return Optional.of(values(system, job, field))
                .filter(values -> !values.isEmpty())
                .map(Report::median);
    }

    /// Keelson's rate over that of the other system.
    public Optional<Double> ratio(String system, Job job) {
        return median(KeelsonVolume.NAME, job, Fio.Result::rate)
                .flatMap(ours -> median(system, job, Fio.Result::rate).map(theirs -> ours / theirs));
    }

    /// A row for each job and system.
    public List<List<String>> table() {
        var rows = new ArrayList<List<String>>();
        rows.add(List.of("job", "system", "rate", "p99 (us)", "CPU per request (us)", "Keelson's ratio"));
        results.forEach((job, systems) -> systems.keySet()
                .forEach(system -> rows.add(List.of(
                        system.equals(systems.keySet().iterator().next()) ? job.title() : "",
                        system,
                        Report.summary(values(system, job, Fio.Result::rate)),
                        Report.number(median(system, job, Fio.Result::p99Micros).orElseThrow()),
                        Report.number(median(system, job, Fio.Result::cpuMicros).orElseThrow()),
                        ratio(system, job)
                                .filter(_ -> !system.equals(KeelsonVolume.NAME))
                                .map(Report::number)
                                .orElse("")))));
        return rows;
    }

    private List<Double> values(String system, Job job, ToDoubleFunction<Fio.Result> field) {
        return results.getOrDefault(job, Map.of()).getOrDefault(system, List.of()).stream()
                .map(field::applyAsDouble)
                .toList();
    }
}
