package io.keelson.devtools.bench;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Job;
import io.keelson.devtools.bench.measure.Load;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.systems.BenchCluster;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Daemon;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/// What a client on a node with no replica sees of failures, and that load alone causes none.
record FailoverSection(BenchCluster keelson, Fio fio, Report report, int repeats) {
    /// Failovers that follow each other more closely than this are delayed on purpose.
    static final Duration CALM = Duration.ofSeconds(6);

    private record Fault(boolean ofPrimary, boolean hangs, double limitSeconds) {
        String title() {
            return "longest write pause, %s %s (s)"
                    .formatted(hangs ? "hung" : "killed", ofPrimary ? "primary" : "follower");
        }
    }

    private static final List<Fault> FAULTS = List.of(
            new Fault(false, false, 0.25),
            new Fault(false, true, 0.25),
            new Fault(true, false, 1),
            new Fault(true, true, 1));

    void pauses() {
        keelson.withRemoteVolume(volume -> {
            try (var load = new Load(volume.uri(), 1)) {
                FAULTS.forEach(fault -> measure(volume, load, fault));
            }
        });
    }

    void steady(Duration length) {
        keelson.withRemoteVolume(volume -> {
            List<String> engine = Fio.nbd(volume.uri());
            long firstEpoch = volume.epoch();
            List<Job> jobs = List.of(Job.C, Job.F, Job.H, Job.G);
            var quarter = fio.lasting(length.dividedBy(jobs.size()));
            jobs.forEach(job ->
                    Report.progress(job.title(), quarter.measure(engine, job).rate()));
            long elections = volume.epoch() - firstEpoch;
            String what = "elections in %d min of jobs c, f, h and g".formatted(length.toMinutes());
            report.add(what, Long.toString(elections), "", "none", elections == 0);
        });
    }

    private void measure(Volume volume, Load load, Fault fault) {
        var pauses = new ArrayList<Double>();
        for (int repeat = 0; repeat < repeats; repeat++) {
            pauses.add(pauseSeconds(volume, load, fault));
            Report.progress(fault.title(), pauses.getLast());
        }
        report.add(
                fault.title(),
                Report.summary(pauses),
                "",
                "each at most " + Report.number(fault.limitSeconds()),
                Collections.max(pauses) <= fault.limitSeconds());
    }

    private double pauseSeconds(Volume volume, Load load, Fault fault) {
        Await.pause(CALM);
        Replica victim =
                fault.ofPrimary() ? volume.primary() : volume.followers().getFirst();
        Daemon agent = keelson.cluster().daemon(victim.node());
        double seconds = load.longestPauseSecondsDuring(() -> {
            if (fault.hangs()) {
                agent.freeze();
            } else {
                agent.kill();
            }
            volume.awaitPhase("Degraded");
            Await.pause(fio.runtime());
        });
        agent.thaw();
        keelson.cluster().start(victim.node());
        volume.awaitHealthy();
        return seconds;
    }
}
