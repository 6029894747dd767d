package io.keelson.devtools.bench;

import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.kubelets.NamespaceCluster;
import io.keelson.devtools.kubelets.Packages;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One run of the benchmark. Sections share a cluster and the peers where they can, since both are slow to start. A
/// section that fails takes them with it, and the next starts anew.
final class Run implements AutoCloseable {
    final Settings settings;
    final Report report;
    final Fio fio;
    private final Selection selection;
    private final Workspace workshop;
    private @Nullable BenchCluster keelson;
    private @Nullable Comparison contest;

    Run(Settings settings, Selection selection, Report report) {
        this.settings = settings;
        this.selection = selection;
        this.report = report;
        workshop = Workspace.under(settings.directory);
        fio = new Fio(
                workshop.scratch(),
                Duration.ofSeconds(settings.rampSeconds),
                Duration.ofSeconds(settings.runtimeSeconds),
                Fio.VOLUME_BYTES);
    }

    void perform(Section section) {
        long startNanos = System.nanoTime();
        attempt(section.word(), () -> {
            if (!section.isContest()) {
                endContest();
            }
            try (Workspace own = workshop.annex()) {
                dispatch(section, own);
            }
        });
        Report.progress(section.word() + " took (s)", (System.nanoTime() - startNanos) / 1e9);
    }

    /// For a part that may leave the cluster in any state when it fails.
    void attempt(String what, Runnable part) {
        if (!report.attempt(what, part)) {
            if (keelson != null) {
                System.err.print(keelson.cluster().logTails());
            }
            stopKeelson();
        }
    }

    BenchCluster keelson() {
        if (keelson == null) {
            keelson = new BenchCluster(workshop.annex());
        }
        return keelson;
    }

    /// A cluster whose processes have done nothing yet.
    BenchCluster freshKeelson() {
        stopKeelson();
        return keelson();
    }

    void stopKeelson() {
        if (contest != null) {
            contest.abandon();
            contest = null;
        }
        if (keelson != null) {
            keelson.close();
            keelson = null;
        }
    }

    /// Load of every kind, so that the JVMs have compiled their paths before they are measured.
    void warmUp(List<String> engine) {
        List<Job> jobs = List.of(Job.C, Job.D, Job.F, Job.H, Job.A);
        Duration each = Duration.ofSeconds(settings.warmUpSeconds).dividedBy(jobs.size());
        if (each.isPositive()) {
            jobs.forEach(job -> fio.lasting(each).measure(engine, job));
        }
    }

    @Override
    public void close() {
        workshop.close();
    }

    private void dispatch(Section section, Workspace own) {
        switch (section) {
            case JOBS -> new JobSection(this, contest()).eight(selection.jobs());
            case SIZES -> new JobSection(this, contest()).sizes();
            case REMOTE -> new JobSection(this, contest()).remote();
            case THIN -> new JobSection(this, contest()).thin();
            case DEGRADED -> new JobSection(this, contest()).degraded();
            case REBUILD, RESYNC, HOLES -> recoveryTimes(section, own);
            case YIELD -> recovery(own).clientRate();
            case DELTA -> recovery(own).delta();
            case RESUME -> recovery(own).resume();
            case PAUSES -> failover().pauses();
            case SNAPSHOTS -> new SnapshotSection(this, own).measure();
            case TRANSFER -> new TransferSection(this, own).measure();
            case STEADY -> failover().steady(Duration.ofMinutes(settings.steadyMinutes));
            case BUSY -> new BusySection(this).measure();
            case LARGE -> new LargeSection(this, own).measure();
            case AGENT -> new AgentSection(this).measure();
            case HUGE -> new HugeSection(this, own).measure();
            case SCALE -> new ScaleSection(this).measure();
            case KUBELETS -> onKubelets(own, new KubeletSection(report, settings.repeats)::run);
            case PGBENCH -> onKubelets(own, installed -> new PgbenchSection(this, own, installed).measure());
            case ADMISSION -> {
                stopKeelson();
                new AdmissionSection(report, settings.repeats).run();
            }
        }
    }

    /// The three share their volume and Ceph, so the first that is selected runs them all.
    private void recoveryTimes(Section section, Workspace own) {
        if (Stream.of(Section.REBUILD, Section.RESYNC, Section.HOLES)
                        .filter(selection::has)
                        .findFirst()
                        .orElseThrow()
                == section) {
            recovery(own)
                    .times(
                            selection.has(Section.REBUILD),
                            selection.has(Section.RESYNC),
                            selection.has(Section.HOLES),
                            settings.withCeph());
        }
    }

    private RecoverySection recovery(Workspace own) {
        return new RecoverySection(own, keelson(), fio, report, settings.repeats);
    }

    private FailoverSection failover() {
        return new FailoverSection(keelson(), fio, report, settings.repeats);
    }

    private void onKubelets(Workspace own, Consumer<Installation> section) {
        NamespaceCluster.obstacle()
                .ifPresentOrElse(obstacle -> report.add("real kubelets", "NOT RUN", obstacle, "run", false), () -> {
                    stopKeelson();
                    var packages = Packages.build();
                    own.onClose(packages::close);
                    var cluster = NamespaceCluster.up();
                    own.onClose(cluster::close);
                    var installation = new Installation(cluster, packages);
                    installation.setUp();
                    section.accept(installation);
                });
    }

    private Comparison contest() {
        if (contest == null) {
            contest = new Comparison(this, workshop.annex());
        }
        return contest;
    }

    private void endContest() {
        if (contest != null) {
            contest.end();
            contest = null;
        }
    }
}
