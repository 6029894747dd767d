package io.keelson.devtools.bench;

import io.keelson.devtools.bench.measure.Job;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.scores.Chart;
import io.keelson.devtools.bench.scores.Scores;
import io.keelson.devtools.bench.scores.Targets;
import io.keelson.devtools.system.Folders;
import java.nio.file.Path;
import java.util.List;

/// The sections in which fio runs on Keelson and its peers in turn.
record JobSection(Comparison comparison, Report report, Path output) {
    private static final List<Job> SIZES = List.of(
            Job.random("512 B writes", "randwrite", "512"),
            Job.random("512 B reads", "randread", "512"),
            Job.random("16K writes", "randwrite", "16k"),
            Job.random("16K reads", "randread", "16k"),
            Job.random("64K writes", "randwrite", "64k"),
            Job.random("64K reads", "randread", "64k"),
            Job.random("4K writes at any sector", "randwrite", "4k", "--blockalign=512"));

    void eight(List<Job> jobs) {
        comparison.fill();
        Scores scores = comparison.runBesideDisk(jobs);
        report.addTable("Jobs", scores.table());
        report.addTable("Jobs against their targets", Targets.table(scores));
        Path chart = Folders.write(output.resolve("chart.svg"), new Chart(scores).svg());
        System.err.println("The chart is in " + chart);
    }

    void sizes() {
        comparison.fill();
        report.addTable("Other sizes", comparison.run(SIZES).table());
    }

    /// The peers' clients reach every replica over TCP as it is.
    void remote() {
        comparison.fill();
        comparison.ours().fromNodeWithoutReplica(() -> {
            comparison.warmUp();
            report.addTable(
                    "A client on a node with no replica",
                    comparison.run(List.of(Job.A, Job.C, Job.D, Job.E)).table());
        });
    }

    void thin() {
        report.addTable(
                "A fresh thin volume",
                comparison.runOnThinVolumes(List.of(Job.C, Job.F)).table());
    }

    void degraded() {
        comparison.fill();
        comparison.loseReplicas();
        report.addTable(
                "One replica down", comparison.run(List.of(Job.A, Job.C, Job.D)).table());
    }
}
