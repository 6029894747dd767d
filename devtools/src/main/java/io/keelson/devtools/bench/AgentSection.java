package io.keelson.devtools.bench;

import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Usage;
import java.util.List;
import java.util.stream.Stream;

/// What an agent with one volume costs, and how soon it serves.
record AgentSection(Run run) {
    void measure() {
        BenchCluster keelson = run.freshKeelson();
        keelson.withLocalVolume(volume -> {
            String uri = volume.uri();
            Probe.awaitWrite(uri);
            idle(keelson, "idle");
            run.fio.fill(Fio.nbd(uri));
            Stream.of(Job.C, Job.D, Job.F, Job.G, Job.H).forEach(job -> run.fio.measure(Fio.nbd(uri), job));
            run.report.addUnder(
                    "one volume: an agent's peak memory at full load (MiB)",
                    List.of(keelson.most(Usage::peakMebibytes)),
                    "",
                    400);
            idle(keelson, "idle after that load");
            List<Double> starts = Stream.generate(() -> restartSeconds(keelson, volume))
                    .limit(run.settings.repeats)
                    .toList();
            run.report.addUnder("one volume: from an agent's start to its first write (s)", starts, "", 2);
        });
    }

    private void idle(BenchCluster keelson, String when) {
        Await.pause(run.settings.idle());
        run.report.addUnder(
                "one volume: an agent's memory, %s (MiB)".formatted(when),
                List.of(keelson.most(Usage::residentMebibytes)),
                "",
                200);
    }

    /// The agent has the client's socket and a replica. The time begins when its process exists.
    private static double restartSeconds(BenchCluster keelson, Volume volume) {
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
