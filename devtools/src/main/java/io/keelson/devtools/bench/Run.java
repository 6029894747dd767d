package io.keelson.devtools.bench;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.measure.Workspace;
import io.keelson.devtools.bench.store.AgedSection;
import io.keelson.devtools.bench.store.HistorySection;
import io.keelson.devtools.bench.store.SpaceSection;
import io.keelson.devtools.bench.store.VerifySection;
import io.keelson.devtools.bench.store.WritesSection;
import io.keelson.devtools.bench.systems.SharedCluster;
import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.kubelets.NamespaceCluster;
import io.keelson.devtools.kubelets.Packages;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One run of the benchmark. Sections share a cluster and the peers where they can, since both are slow to start. A
/// section that fails takes them with it, and the next starts anew.
final class Run implements AutoCloseable {
    private final Settings settings;
    private final Report report;
    private final Fio fio;
    private final Selection selection;
    private final Workspace workspace;
    private final SharedCluster shared;
    private @Nullable Comparison comparison;

    Run(Settings settings, Selection selection, Report report) {
        this.settings = settings;
        this.selection = selection;
        this.report = report;
        workspace = Workspace.under(settings.directory);
        shared = new SharedCluster(workspace, report);
        fio = new Fio(
                workspace.scratch(),
                Duration.ofSeconds(settings.rampSeconds),
                Duration.ofSeconds(settings.runtimeSeconds),
                Fio.VOLUME_BYTES);
    }

    void perform(Section section) {
        long startNanos = System.nanoTime();
        boolean succeeded = shared.attempt(section.word(), () -> {
            if (!section.isComparison()) {
                endComparison();
            }
            try (Workspace own = workspace.child()) {
                dispatch(section, own);
            }
        });
        if (!succeeded && comparison != null) {
            comparison.abandon();
            comparison = null;
        }
        Report.progress(section.word() + " took (s)", (System.nanoTime() - startNanos) / 1e9);
    }

    @Override
    public void close() {
        workspace.close();
    }

    private void dispatch(Section section, Workspace own) {
        switch (section) {
            case JOBS -> jobs().eight(selection.jobs());
            case SIZES -> jobs().sizes();
            case REMOTE -> jobs().remote();
            case THIN -> jobs().thin();
            case DEGRADED -> jobs().degraded();
            case REBUILD, RESYNC, HOLES -> recoveryTimes(section, own);
            case YIELD -> recovery(own).clientRate();
            case DELTA -> recovery(own).delta();
            case RESUME -> recovery(own).resume();
            case PAUSES -> failover().pauses();
            case SNAPSHOTS -> new SnapshotSection(own, shared.get(), fio, settings, report).measure();
            case WRITES ->
                new WritesSection(own, shared.get(), fio, report, settings.repeats).measure(settings.warmUpSeconds);
            case SPACE -> new SpaceSection(own, shared.fresh(), fio, report).measure();
            case VERIFY -> new VerifySection(shared.get(), fio, report).measure();
            case AGED ->
                new AgedSection(own, shared.get(), fio, report, settings.repeats).measure(settings.agedMinutes);
            case HISTORY -> new HistorySection(own, shared.fresh(), report).measure();
            case TRANSFER -> new TransferSection(own, shared.get(), settings, report).measure();
            case STEADY -> failover().steady(Duration.ofMinutes(settings.steadyMinutes));
            case BUSY -> new BusySection(shared.get(), fio, settings, report).measure();
            case LARGE -> new LargeSection(own, shared, fio, settings, report).measure();
            case AGENT -> new AgentSection(shared.fresh(), fio, settings, report).measure();
            case HUGE -> new HugeSection(own, shared.fresh(), fio, settings, report).measure();
            case SCALE -> new ScaleSection(shared, settings, report).measure();
            case KUBELETS -> onKubelets(own, new KubeletSection(report, settings.repeats)::run);
            case PGBENCH ->
                onKubelets(own, installed -> new PgbenchSection(own, installed, settings, report).measure());
            case ADMISSION -> {
                shared.stop();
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
        return new RecoverySection(own, shared.get(), fio, report, settings.repeats);
    }

    private FailoverSection failover() {
        return new FailoverSection(shared.get(), fio, report, settings.repeats);
    }

    private void onKubelets(Workspace own, Consumer<Installation> section) {
        NamespaceCluster.obstacle()
                .ifPresentOrElse(obstacle -> report.add("real kubelets", "NOT RUN", obstacle, "run", false), () -> {
                    shared.stop();
                    var packages = Packages.build();
                    own.onClose(packages::close);
                    var cluster = NamespaceCluster.up();
                    own.onClose(cluster::close);
                    var installation = new Installation(cluster, packages);
                    installation.setUp();
                    section.accept(installation);
                });
    }

    private JobSection jobs() {
        if (comparison == null) {
            comparison = new Comparison(workspace.child(), shared.get(), fio, settings, report);
        }
        return new JobSection(comparison, report, settings.output());
    }

    private void endComparison() {
        if (comparison != null) {
            comparison.end();
            comparison = null;
        }
    }
}
