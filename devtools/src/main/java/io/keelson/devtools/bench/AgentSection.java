package io.keelson.devtools.bench;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Job;
import io.keelson.devtools.bench.measure.Probe;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.measure.Stopwatch;
import io.keelson.devtools.bench.systems.BenchCluster;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Usage;
import java.util.List;
import java.util.stream.Stream;

/// What an agent with one volume costs, and how soon it serves.
record AgentSection(BenchCluster keelson, Fio fio, Settings settings, Report report) {
    void measure() {

        keelson.withLocalVolume(volume -> {
            String uri = volume.uri();
            Probe.awaitWrite(uri);
            idle("idle");
            fio.fill(Fio.nbd(uri));
            Stream.of(Job.C, Job.D, Job.F, Job.G, Job.H).forEach(job -> fio.measure(Fio.nbd(uri), job));
            report.addUnder(
                    "one volume: an agent's peak memory at full load (MiB)",
                    List.of(keelson.most(Usage::peakMebibytes)),
                    "",
                    400);
            idle("idle after that load");
            List<Double> starts = Stream.generate(() -> restartSeconds(volume))
                    .limit(settings.repeats)
                    .toList();
            report.addUnder("one volume: from an agent's start to its first write (s)", starts, "", 2);
        });
    }

    private void idle(String when) {
        Await.pause(settings.idle());
        report.addUnder(
                "one volume: an agent's memory, %s (MiB)".formatted(when),
                List.of(keelson.most(Usage::residentMebibytes)),
                "",
                200);
    }

    /// The agent has the client's socket and a replica. The time begins when its process exists.
    private double restartSeconds(Volume volume) {
        String uri = volume.uri();
        String node = volume.get().text("/spec/attachTo");
        keelson.cluster().daemon(node).kill();
        Await.pause(FailoverSection.CALM);
        keelson.cluster().start(node);
        double seconds = Stopwatch.seconds(() -> Probe.awaitWrite(uri));
        volume.awaitHealthy();
        return seconds;
    }
}
