package io.keelson.devtools.bench;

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

    private final Run run;
    private final Workspace workshop;
    private final KeelsonVolume ours;
    private final List<StorageSystem> contenders = new ArrayList<>();
    private boolean filled;

    Comparison(Run run, Workspace workshop) {
        this.run = run;
        this.workshop = workshop;
        ours = new KeelsonVolume(run.keelson());
        contenders.add(ours);
        if (!run.settings.alone) {
            run.report.attempt(
                    "starting QEMU quorum", () -> contenders.add(new QemuQuorum(workshop, Fio.VOLUME_BYTES)));
        }
        if (run.settings.withCeph()) {
            run.report.attempt("starting Ceph", () -> contenders.add(new Ceph(workshop, Fio.VOLUME_BYTES)));
        }
    }

    KeelsonVolume ours() {
        return ours;
    }

    void fill() {
        if (!filled) {
            contenders.forEach(contender -> run.fio.fill(contender.engine()));
            run.warmUp(ours.engine());
            filled = true;
        }
    }

    void loseReplicas() {
        contenders.forEach(StorageSystem::loseReplica);
    }

    Scores play(List<Job> jobs) {
        return play(jobs, (contender, job) -> run.fio.measure(contender.engine(), job), (_, _) -> {});
    }

    Scores playBesideDisk(List<Job> jobs) {
        var disk = new DiskLimit(run.fio, workshop.scratch());
        return play(jobs, (contender, job) -> run.fio.measure(contender.engine(), job), (scores, job) -> {
            if (!run.settings.alone && DiskLimit.bounds(job)) {
                takeTurn(scores, DiskLimit.NAME, job, () -> disk.measure(job));
            }
        });
    }

    /// Each turn has a new volume, and no ramp that would fill it.
    Scores playOnThinVolumes(List<Job> jobs) {
        fill();
        filled = false;
        return play(
                jobs,
                (contender, job) -> {
                    contender.renew();
                    workshop.sync();
                    return run.fio.measureOnePass(contender.engine(), job);
                },
                (_, _) -> {});
    }

    /// Leaves the cluster fit for other sections.
    void end() {
        workshop.close();
        ours.delete();
    }

    void abandon() {
        workshop.close();
    }

    private Scores play(
            List<Job> jobs, BiFunction<StorageSystem, Job, Fio.Result> turn, BiConsumer<Scores, Job> afterAll) {
        var scores = new Scores();
        Await.pause(CHECKPOINT);
        for (int repeat = 0; repeat < run.settings.repeats; repeat++) {
            for (Job job : jobs) {
                for (StorageSystem contender : repeat % 2 == 0 ? contenders : contenders.reversed()) {
                    takeTurn(scores, contender.name(), job, () -> turn.apply(contender, job));
                    if (contender.equals(ours) && job.writes() && contenders.size() > 1) {
                        Await.pause(CHECKPOINT);
                    }
                }
                afterAll.accept(scores, job);
            }
        }
        return scores;
    }

    private void takeTurn(Scores scores, String system, Job job, Supplier<Fio.Result> turn) {
        workshop.sync();
        run.report.attempt(job.title() + ", " + system, () -> scores.add(system, job, turn.get()));
    }
}
