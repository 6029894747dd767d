package io.keelson.devtools.bench;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Load;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.measure.Stopwatch;
import io.keelson.devtools.bench.measure.Workspace;
import io.keelson.devtools.bench.systems.BenchCluster;
import io.keelson.devtools.bench.systems.Ceph;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.system.Await;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleSupplier;
import org.jspecify.annotations.Nullable;

/// How long recovery takes and what it costs. Times run from the moment that the returning agent listens until the
/// Volume says Healthy, so they include the control plane and a JVM that has not warmed up.
record RecoverySection(Workspace workspace, BenchCluster keelson, Fio fio, Report report, int repeats) {
    private static final String REBUILD = "full rebuild of 1 GiB (s)";
    private static final String RESYNC = "resync of 1% (s)";
    private static final String HOLES = "rebuild of alternating 4 KiB data and holes (s)";
    private static final double REBUILD_SECONDS = 4;
    private static final double RESYNC_SECONDS = 1;
    private static final double SHARE_OF_WRITE_RATE = 0.5;
    private static final int LOAD_DEPTH = 32;

    void times(boolean rebuild, boolean resync, boolean holes, boolean withPeers) {
        var full = new ArrayList<Double>();
        try (Ceph ceph = withPeers && (rebuild || resync) ? new Ceph(workspace, Fio.VOLUME_BYTES) : null) {
            if (ceph != null) {
                fio.fill(ceph.engine());
            }
            keelson.withLocalVolume(volume -> {
                fio.fill(Fio.nbd(volume.uri()));
                if (resync) {
                    DoubleSupplier peer = ceph == null ? null : () -> ceph.resyncSeconds(fio);
                    compare(RESYNC, RESYNC_SECONDS, () -> resyncSeconds(volume), peer);
                }
                if (rebuild || holes) {
                    DoubleSupplier peer = ceph == null || !rebuild ? null : ceph::rebuildSeconds;
                    full.addAll(compare(REBUILD, REBUILD_SECONDS, () -> rebuildSeconds(volume), peer));
                }
            });
        }
        if (holes) {
            holes(full);
        }
    }

    void clientRate() {
        String what = "4K writes at depth 32 during a rebuild, as a share of those before";
        var shares = new ArrayList<Double>();
        keelson.withLocalVolume(volume -> {
            fio.fill(Fio.nbd(volume.uri()));
            try (var load = new Load(volume.uri(), LOAD_DEPTH)) {
                for (int repeat = 0; repeat < repeats; repeat++) {
                    String identity = volume.name() + "-" + repeat;
                    shares.add(measured(what, () -> shareOfRate(volume, load, identity)));
                }
            }
        });
        report.addAtLeast(what, shares, "", SHARE_OF_WRITE_RATE);
    }

    void delta() {
        keelson.withLocalVolume(volume -> report.addAtMost(
                "delta after 6 GiB of rewrites, over the 32 MiB that changed",
                List.of(filled(volume).deltaOverChanged()),
                "",
                RecoveryCost.DELTA_LIMIT));
    }

    void resume() {
        keelson.withLocalVolume(volume -> report.addAtMost(
                "sent again after a kill at 80%, as a share of what was done",
                List.of(filled(volume).resentOverDone()), "", RecoveryCost.RESENT_LIMIT));
    }

    private RecoveryCost filled(Volume volume) {
        var cost = new RecoveryCost(keelson.cluster(), volume);
        cost.fill();
        return cost;
    }

    private void holes(List<Double> full) {
        var times = new ArrayList<Double>();
        keelson.withLocalVolume(volume -> {
            fio.fillAlternately(Fio.nbd(volume.uri()));
            for (int repeat = 0; repeat < repeats; repeat++) {
                times.add(measured(HOLES, () -> rebuildSeconds(volume)));
            }
        });
        report.addAtMost(HOLES, times, "full: " + Report.summary(full), Report.median(full));
    }

    private List<Double> compare(String what, double limit, DoubleSupplier ours, @Nullable DoubleSupplier ceph) {
        var ourTimes = new ArrayList<Double>();
        var cephTimes = new ArrayList<Double>();
        for (int repeat = 0; repeat < repeats; repeat++) {
            ourTimes.add(measured(what, ours));
            if (ceph != null) {
                cephTimes.add(measured(what + ", Ceph", ceph));
            }
        }
        report.addAtMost(what, ourTimes, ceph == null ? "" : "Ceph: " + Report.summary(cephTimes), limit);
        return ourTimes;
    }

    private static double measured(String what, DoubleSupplier measurement) {
        double value = measurement.getAsDouble();
        Report.progress(what, value);
        return value;
    }

    double rebuildSeconds(Volume volume) {
        Replica follower = volume.followers().getFirst();
        keelson.cluster().wipe(follower.node());
        return secondsFromReturn(volume, follower, () -> volume.awaitHealthyWithout(follower));
    }

    private double resyncSeconds(Volume volume) {
        Replica follower = volume.followers().getFirst();
        keelson.cluster().daemon(follower.node()).kill();
        fio.changeOnePercent(Fio.nbd(volume.uri()));
        return secondsFromReturn(volume, follower, volume::awaitHealthy);
    }

    private double secondsFromReturn(Volume volume, Replica absent, Runnable awaitRecovery) {
        volume.awaitPhase("Degraded");
        workspace.sync();
        keelson.cluster().startAndAwaitReady(absent.node());
        return Stopwatch.seconds(awaitRecovery);
    }

    private double shareOfRate(Volume volume, Load load, String identity) {
        Await.pause(fio.ramp());
        double before = load.writesPerSecondDuring(() -> Await.pause(fio.runtime()));
        Replica old = volume.followers().getFirst();
        Replica learner = volume.replace(old, identity);
        volume.awaitSession(learner, "begun", _ -> true);
        double during = load.writesPerSecondDuring(() -> volume.awaitCompleted(learner, "Rebuild"));
        volume.awaitHealthyWithout(old);
        volume.api().delete(Kind.REPLICA, old.name());
        volume.api().awaitGone(Kind.REPLICA, old.name());
        return during / before;
    }
}
