package io.keelson.devtools.bench;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Job;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.measure.Workspace;
import io.keelson.devtools.bench.scores.Scores;
import io.keelson.devtools.bench.systems.BenchCluster;
import io.keelson.devtools.bench.systems.Ceph;
import io.keelson.devtools.bench.systems.DiskLimit;
import io.keelson.devtools.bench.systems.KeelsonVolume;
import io.keelson.devtools.bench.systems.QemuQuorum;
import io.keelson.devtools.bench.systems.StorageSystem;
import io.keelson.devtools.system.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/// Keelson and its peers, which take turns at each job. The order flips with every repeat, so that a machine whose
/// speed drifts favours none.
final class Comparison {
    /// An idle store checkpoints within this time, which must not fall into another turn.
    static final Duration CHECKPOINT = Duration.ofSeconds(5);

    private final Fio fio;
    private final Settings settings;
    private final Report report;
    private final Workspace workspace;
    private final KeelsonVolume ours;
    private final List<StorageSystem> systems = new ArrayList<>();
    private boolean filled;

    Comparison(Workspace workspace, BenchCluster keelson, Fio fio, Settings settings, Report report) {
        this.fio = fio;
        this.settings = settings;
        this.report = report;
        this.workspace = workspace;
        ours = new KeelsonVolume(keelson);
        systems.add(ours);
        if (!settings.alone) {
            report.attempt("starting QEMU quorum", () -> systems.add(new QemuQuorum(workspace, Fio.VOLUME_BYTES)));
        }
        if (settings.withCeph()) {
            report.attempt("starting Ceph", () -> systems.add(new Ceph(workspace, Fio.VOLUME_BYTES)));
        }
    }

    KeelsonVolume ours() {
        return ours;
    }

    void fill() {
        if (!filled) {
            systems.forEach(system -> fio.fill(system.engine()));
            warmUp();
            filled = true;
        }
    }

    void warmUp() {
        fio.warmUp(ours.engine(), settings.warmUpSeconds);
    }

    void loseReplicas() {
        systems.forEach(StorageSystem::loseReplica);
    }

    Scores run(List<Job> jobs) {
        return run(jobs, (system, job) -> fio.measure(system.engine(), job), (_, _) -> {});
    }

    Scores runBesideDisk(List<Job> jobs) {
        var disk = new DiskLimit(fio, workspace.scratch());
        return run(jobs, (system, job) -> fio.measure(system.engine(), job), (scores, job) -> {
            if (!settings.alone && DiskLimit.bounds(job)) {
                takeTurn(scores, DiskLimit.NAME, job, () -> disk.measure(job));
            }
        });
    }

    /// Each turn has a new volume, and no ramp that would fill it.
    Scores runOnThinVolumes(List<Job> jobs) {
        fill();
        filled = false;
        return run(
                jobs,
                (system, job) -> {
                    system.renew();
                    workspace.sync();
                    return fio.measureOnePass(system.engine(), job);
                },
                (_, _) -> {});
    }

    /// Leaves the cluster fit for other sections.
    void end() {
        workspace.close();
        ours.delete();
    }

    void abandon() {
        workspace.close();
    }

    private Scores run(
            List<Job> jobs, BiFunction<StorageSystem, Job, Fio.Result> turn, BiConsumer<Scores, Job> afterAll) {
        var scores = new Scores();
        Await.pause(CHECKPOINT);
        for (int repeat = 0; repeat < settings.repeats; repeat++) {
            for (Job job : jobs) {
                for (StorageSystem system : repeat % 2 == 0 ? systems : systems.reversed()) {
                    takeTurn(scores, system.name(), job, () -> turn.apply(system, job));
                    if (system.equals(ours) && job.writes() && systems.size() > 1) {
                        Await.pause(CHECKPOINT);
                    }
                }
                afterAll.accept(scores, job);
            }
        }
        return scores;
    }

    private void takeTurn(Scores scores, String system, Job job, Supplier<Fio.Result> turn) {
        workspace.sync();
        report.attempt(job.title() + ", " + system, () -> scores.add(system, job, turn.get()));
    }
}
