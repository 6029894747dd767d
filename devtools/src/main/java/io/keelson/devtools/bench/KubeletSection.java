package io.keelson.devtools.bench;

import static java.util.function.Predicate.not;

import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.kubelets.Cluster;
import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.kubelets.Writer;
import io.keelson.devtools.kubelets.Writer.Acknowledgement;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// What a person who installed the chart waits for.
record KubeletSection(Report report, int repeats) {
    private static final String NODE = "node1";
    private static final String CLASS = "keelson";

    /// The seconds of one run.
    private record Times(double start, double crash, double restart, double nodeLoss) {}

    void run(Installation keelson) {
        List<Times> runs = IntStream.range(0, repeats)
                .mapToObj(run -> measure(keelson, "writer" + run))
                .toList();
        add("claim to a pod that writes, s", runs.stream().map(Times::start), "", 5);
        add("I/O pause when the agent is killed, s", runs.stream().map(Times::crash), "", 5);
        add("I/O pause when the agent's pod is replaced, s", runs.stream().map(Times::restart), "", 5);
        add(
                "node's death to a pod that writes, s",
                runs.stream().map(Times::nodeLoss),
                "node grace period " + Cluster.NODE_GRACE_PERIOD.toSeconds() + " s",
                45);
    }

    private static Times measure(Installation keelson, String name) {
        double created = Writer.clockSeconds();
        var writer = Writer.create(keelson.user(), name, NODE, CLASS);
        Resource pod = writer.awaitPod(NODE::equals);
        double start = writer.awaitProgress(pod).getFirst().seconds() - created;
        keelson.awaitHealthyVolume(name);

        // The replacement comes first, since the kubelet delays the restart of a container that has ended before.
        double restart = longestPause(
                writer,
                pod,
                () -> keelson.system()
                        .run("delete", "pod", keelson.agentOn(NODE).name()));
        keelson.awaitRunning();
        keelson.awaitHealthyVolume(name);
        double crash = longestPause(writer, pod, () -> keelson.killAgent(NODE));
        keelson.awaitHealthyVolume(name);

        double died = Writer.clockSeconds();
        keelson.cluster().kill(NODE);
        double nodeLoss = writer.awaitProgress(writer.awaitPod(not(NODE::equals)))
                        .getFirst()
                        .seconds()
                - died;
        keelson.cluster().start(NODE);
        writer.delete();
        keelson.awaitRunning();
        var times = new Times(start, crash, restart, nodeLoss);
        System.err.println(times);
        return times;
    }

    private static double longestPause(Writer writer, Resource pod, Runnable disturbance) {
        int before = writer.awaitProgress(pod).size();
        disturbance.run();
        List<Acknowledgement> all = writer.awaitProgress(pod);
        return IntStream.range(before, all.size())
                .mapToDouble(
                        index -> all.get(index).seconds() - all.get(index - 1).seconds())
                .max()
                .orElseThrow();
    }

    private void add(String what, Stream<Double> runs, String beside, int targetSeconds) {
        report.addAtMost(what, runs.toList(), beside, targetSeconds);
    }
}
