package io.keelson.devtools.bench;

import io.keelson.devtools.system.Folders;
import java.nio.file.Path;
import java.util.List;

/// The sections in which fio runs on Keelson and its peers in turn.
record JobSection(Run run, Comparison contest) {
    private static final List<Job> SIZES = List.of(
            Job.random("512 B writes", "randwrite", "512"),
            Job.random("512 B reads", "randread", "512"),
            Job.random("16K writes", "randwrite", "16k"),
            Job.random("16K reads", "randread", "16k"),
            Job.random("64K writes", "randwrite", "64k"),
            Job.random("64K reads", "randread", "64k"),
            Job.random("4K writes at any sector", "randwrite", "4k", "--blockalign=512"));

    void eight(List<Job> jobs) {
        contest.fill();
        Scores scores = contest.playBesideDisk(jobs);
        run.report.addTable("Jobs", scores.table());
        run.report.addTable("Jobs against their targets", Targets.table(scores));
        Path chart = Folders.write(run.settings.output().resolve("chart.svg"), new Chart(scores).svg());
        System.err.println("The chart is in " + chart);
    }

    void sizes() {
        contest.fill();
        run.report.addTable("Other sizes", contest.play(SIZES).table());
    }

    /// The peers' clients reach every replica over TCP as it is.
    void remote() {
        contest.fill();
        contest.ours().fromNodeWithoutReplica(() -> {
            run.warmUp(contest.ours().engine());
            run.report.addTable(
                    "A client on a node with no replica",
                    contest.play(List.of(Job.A, Job.C, Job.D, Job.E)).table());
        });
    }

    void thin() {
        run.report.addTable(
                "A fresh thin volume",
                contest.playOnThinVolumes(List.of(Job.C, Job.F)).table());
    }

    void degraded() {
        contest.fill();
        contest.loseReplicas();
        run.report.addTable(
                "One replica down", contest.play(List.of(Job.A, Job.C, Job.D)).table());
    }
}
