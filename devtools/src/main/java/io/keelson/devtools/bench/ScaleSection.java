package io.keelson.devtools.bench;

import io.keelson.devtools.bench.measure.ApiRequests;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.measure.Stopwatch;
import io.keelson.devtools.bench.systems.BenchCluster;
import io.keelson.devtools.bench.systems.Fleet;
import io.keelson.devtools.bench.systems.SharedCluster;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.LocalCluster;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Usage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// What many volumes cost, in rounds of a growing number, each on a new cluster.
final class ScaleSection {
    /// Stores checkpoint and the operator writes what it has postponed in this time.
    private static final Duration SETTLING = Duration.ofSeconds(15);
    /// A cost for each volume counts as flat up to this factor, which allows for noise.
    private static final double FLAT = 1.2;
    private static final int NO_LIMIT = 0;
    private static final int PER_VOLUME = -1;

    /// @param limit what it must stay under, [#NO_LIMIT] or [#PER_VOLUME]
    private record Figure(String what, int limit) {}

    /// The counters of all processes at one moment.
    private record Reading(
            long nanos, List<Usage> agents, Usage operator, double controlPlaneSeconds, ApiRequests requests) {
        static Reading of(BenchCluster keelson) {
            LocalCluster cluster = keelson.cluster();
            double controlPlane = cluster.daemons(List.of(Home.ETCD, Home.API_SERVER)).stream()
                    .mapToDouble(daemon -> Usage.of(daemon).cpuSeconds())
                    .sum();
            return new Reading(
                    System.nanoTime(),
                    keelson.agents(),
                    Usage.of(cluster.daemon(Home.OPERATOR)),
                    controlPlane,
                    ApiRequests.of(cluster.api()));
        }

        double agentsTotal(ToDoubleFunction<Usage> field) {
            return agents.stream().mapToDouble(field).sum();
        }
    }

    private final SharedCluster shared;
    private final Settings settings;
    private final Report report;
    private final Map<Figure, Map<Integer, Double>> figures = new LinkedHashMap<>();
    private int count;

    ScaleSection(SharedCluster shared, Settings settings, Report report) {
        this.shared = shared;
        this.settings = settings;
        this.report = report;
    }

    void measure() {
        for (int volumes : settings.volumeCounts) {
            count = volumes;
            shared.attempt("scale, " + count + " volumes", () -> round(shared.fresh()));
        }
        shared.stop();
        var rows = new ArrayList<List<String>>();
        rows.add(row("volumes of 3 replicas", settings.volumeCounts.stream().map(String::valueOf), "target"));
        figures.forEach((figure, values) -> rows.add(row(
                figure.what(),
                settings.volumeCounts.stream()
                        .map(volumes -> Optional.ofNullable(values.get(volumes))
                                .map(Report::number)
                                .orElse("")),
                verdict(figure, values))));
        report.addTable("Many volumes", rows);
    }

    private void round(BenchCluster keelson) {
        try (var fleet = new Fleet(keelson.cluster().api(), count)) {
            Reading empty = Reading.of(keelson);
            double storedWhenEmpty = keelson.storedMebibytes();
            add("from the first creation until all are healthy (s)", 120, Stopwatch.seconds(fleet::create));
            creation(empty, Reading.of(keelson));
            add("a first write to each (s)", NO_LIMIT, Stopwatch.seconds(fleet::writeToEach));
            Await.pause(SETTLING);
            idle(keelson, empty);
            perVolume("idle: added disk space (MiB)", keelson.storedMebibytes() - storedWhenEmpty);
            add("an agent's peak memory (MiB)", 1024, keelson.most(Usage::peakMebibytes));

            String victim = Home.NODES.getFirst();
            ApiRequests before = ApiRequests.of(keelson.cluster().api());
            add("from a node's death until each has taken a write (s)", 15, Stopwatch.seconds(() -> {
                keelson.cluster().daemon(victim).kill();
                fleet.serveWithout(victim);
            }));
            Await.pause(SETTLING);
            requests("a node's death", ApiRequests.of(keelson.cluster().api()).since(before));
            keelson.cluster().start(victim);
            add("from its return until all are healthy (s)", NO_LIMIT, Stopwatch.seconds(fleet::awaitHealthy));
            add(
                    "the operator's peak memory (MiB)",
                    400,
                    Usage.of(keelson.cluster().daemon(Home.OPERATOR)).peakMebibytes());
        }
    }

    private void creation(Reading before, Reading after) {
        perVolume(
                "creation: CPU of the agents (ms)",
                1000 * (after.agentsTotal(Usage::cpuSeconds) - before.agentsTotal(Usage::cpuSeconds)));
        perVolume(
                "creation: CPU of the operator (ms)",
                1000 * (after.operator().cpuSeconds() - before.operator().cpuSeconds()));
        perVolume(
                "creation: CPU of the API server and etcd (ms)",
                1000 * (after.controlPlaneSeconds() - before.controlPlaneSeconds()));
        requests("creation", after.requests().since(before.requests()));
    }

    private void requests(String cause, ApiRequests requests) {
        System.err.println(cause + ": " + requests.counts());
        perVolume(cause + ": API writes", (double) requests.writes());
        add(cause + ": API conflicts, in all", NO_LIMIT, (double) requests.conflicts());
    }

    private void idle(BenchCluster keelson, Reading empty) {
        Reading before = Reading.of(keelson);
        Await.pause(settings.idle());
        Reading after = Reading.of(keelson);
        double percent = 100 * 1e9 / (after.nanos() - before.nanos());
        double busiest = IntStream.range(0, Home.NODES.size())
                .mapToDouble(node -> after.agents().get(node).cpuSeconds()
                        - before.agents().get(node).cpuSeconds())
                .max()
                .orElseThrow();
        add("idle: an agent's CPU (% of a core)", 2, percent * busiest);
        add(
                "idle: the operator's CPU (% of a core)",
                NO_LIMIT,
                percent * (after.operator().cpuSeconds() - before.operator().cpuSeconds()));
        add("idle: API writes about volumes, in all", 1, (double)
                after.requests().since(before.requests()).writesAboutVolumes());
        add("idle: an agent's memory (MiB)", 1024, keelson.most(Usage::residentMebibytes));
        add("idle: an agent's threads", NO_LIMIT, keelson.most(usage -> (double) usage.threads()));
        add("idle: an agent's descriptors", NO_LIMIT, keelson.most(usage -> (double) usage.descriptors()));
        perVolume(
                "idle: added memory of the agents (MiB)",
                after.agentsTotal(Usage::residentMebibytes) - empty.agentsTotal(Usage::residentMebibytes));
    }

    private void perVolume(String what, double total) {
        add(what + ", per volume", PER_VOLUME, total / count);
    }

    private void add(String what, int limit, double value) {
        figures.computeIfAbsent(new Figure(what, limit), _ -> new TreeMap<>()).put(count, value);
        Report.progress(count + " volumes, " + what, value);
    }

    private static String verdict(Figure figure, Map<Integer, Double> byCount) {
        List<Double> values = List.copyOf(byCount.values());
        return switch (figure.limit()) {
            case NO_LIMIT -> "";
            case PER_VOLUME ->
                values.size() < 2 ? "" : Report.verdict("does not grow", values.getLast() <= FLAT * values.getFirst());
            default -> Report.verdict("under " + figure.limit(), Collections.max(values) < figure.limit());
        };
    }

    private static List<String> row(String first, Stream<String> middle, String last) {
        return Stream.concat(Stream.concat(Stream.of(first), middle), Stream.of(last))
                .toList();
    }
}
