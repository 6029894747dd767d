package io.keelson.e2e.bench;

import io.keelson.e2e.system.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/// The fio jobs. The systems take turns at each job, in an order that flips with every repeat, so that a machine whose
/// speed drifts favours none.
record JobSection(Workshop workshop, Fio fio, Report report, int repeats) {
    private static final String QUORUM = "QEMU quorum";
    private static final String DISK = "disk limit";
    private static final double SHARE_OF_DISK_LIMIT = 0.6;
    private static final double MEMORY_MEBIBYTES = 400;
    /// An idle store checkpoints within this time, which must not fall into a peer's turn.
    private static final Duration CHECKPOINT = Duration.ofSeconds(5);

    private record Contender(String name, Function<Job, Optional<Fio.Result>> run, Map<Job, List<Fio.Result>> results) {
        Contender(String name, Function<Job, Optional<Fio.Result>> run) {
            this(name, run, new EnumMap<>(Job.class));
        }

        List<Double> values(Job job, ToDoubleFunction<Fio.Result> field) {
            return results.getOrDefault(job, List.of()).stream()
                    .map(field::applyAsDouble)
                    .toList();
        }

        double rate(Job job) {
            return Report.median(values(job, Fio.Result::rate));
        }
    }

    void run(List<Job> jobs, Keelson keelson, boolean withPeers, boolean withCeph) {
        var peers = new ArrayList<Contender>();
        if (withPeers) {
            peers.add(filled(QUORUM, QemuQuorum.start(workshop)));
            peers.add(new Contender(DISK, new DiskLimit(fio)::measure));
        }
        try (Ceph ceph = withCeph ? new Ceph(workshop) : null) {
            if (ceph != null) {
                peers.add(filled("Ceph", ceph.engine()));
            }
            keelson.withLocalVolume(volume -> {
                Contender ours = filled("Keelson", Fio.nbd(volume.uri()));
                takeTurns(jobs, ours, peers);
                tabulate(jobs, ours, peers);
            });
        }
        double memory = keelson.peakMemoryMebibytes();
        report.add(
                "peak resident memory of an agent (MiB)",
                Report.number(memory),
                "",
                "under 400",
                memory < MEMORY_MEBIBYTES);
    }

    private Contender filled(String name, List<String> engine) {
        fio.fill(engine);
        return new Contender(name, job -> Optional.of(fio.measure(engine, job)));
    }

    private void takeTurns(List<Job> jobs, Contender ours, List<Contender> peers) {
        var all = new ArrayList<>(peers);
        all.addFirst(ours);
        for (int repeat = 0; repeat < repeats; repeat++) {
            for (Job job : jobs) {
                for (Contender contender : repeat % 2 == 0 ? all : all.reversed()) {
                    takeTurn(contender, job);
                    if (contender.equals(ours) && job.writes() && !peers.isEmpty()) {
                        Await.pause(CHECKPOINT);
                    }
                }
            }
        }
    }

    private void takeTurn(Contender contender, Job job) {
        workshop.sync();
        contender.run().apply(job).ifPresent(result -> {
            contender.results().computeIfAbsent(job, _ -> new ArrayList<>()).add(result);
            Report.progress(job.title() + ", " + contender.name(), result.rate());
        });
    }

    private void tabulate(List<Job> jobs, Contender ours, List<Contender> peers) {
        var heading = new ArrayList<>(List.of("job", ours.name(), "p99 us"));
        peers.forEach(peer -> heading.addAll(List.of(peer.name(), "p99 us", "ratio")));
        heading.add("target");
        report.addJobRow(heading);
        for (Job job : jobs) {
            var row = new ArrayList<>(List.of(job.title()));
            row.addAll(cells(ours, job));
            for (Contender peer : peers) {
                row.addAll(cells(peer, job));
                row.add(peer.results().containsKey(job) ? Report.number(ours.rate(job) / peer.rate(job)) : "");
            }
            row.add(verdict(job, ours, peers));
            report.addJobRow(row);
        }
    }

    private static List<String> cells(Contender contender, Job job) {
        if (!contender.results().containsKey(job)) {
            return List.of("", "");
        }
        return List.of(
                Report.summary(contender.values(job, Fio.Result::rate)),
                Report.number(Report.median(contender.values(job, Fio.Result::p99Micros))));
    }

    private static String verdict(Job job, Contender ours, List<Contender> peers) {
        return peers.stream()
                .filter(peer -> peer.name().equals(job == Job.F ? DISK : QUORUM))
                .map(peer -> ours.rate(job) / peer.rate(job))
                .map(ratio -> job == Job.F
                        ? Report.verdict("60% of the disk limit", ratio >= SHARE_OF_DISK_LIMIT)
                        : Report.verdict("ahead of " + QUORUM, ratio > 1))
                .findFirst()
                .orElse("");
    }
}
