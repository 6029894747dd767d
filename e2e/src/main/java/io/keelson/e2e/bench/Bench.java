package io.keelson.e2e.bench;

import io.keelson.e2e.cluster.Build;
import io.keelson.e2e.system.Failure;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/// `./dev bench`: picks the sections, runs them on a cluster of its own, and prints one report.
@Command(
        name = "bench",
        sortOptions = false,
        showDefaultValues = true,
        description = "Measure Keelson beside its peers. With no NAME, everything but steady runs.",
        footer = {
            "%nNames:",
            "  a ... h   one fio job; jobs stands for all eight",
            "  rebuild   full rebuild of 1 GiB, beside Ceph",
            "  resync    resync after 1%% changed, beside Ceph",
            "  holes     rebuild of alternating 4 KiB data and holes, beside a full one",
            "  yield     a client's write rate during a rebuild",
            "  delta     bytes sent after 6 GiB of rewrites to 32 MiB",
            "  resume    bytes sent again by a rebuild that is killed at 80%%",
            "  pauses    write pauses when a follower or the primary is killed or hangs",
            "  kubelets  claim to pod, a node's death and an agent's restart, on real kubelets",
            "  admission what fencing adds to a write, by JMH",
            "  steady    elections during full load"
        })
public final class Bench implements Runnable {
    private static final List<String> DEFAULT = List.of(
            "jobs", "rebuild", "resync", "holes", "yield", "delta", "resume", "pauses", "kubelets", "admission");
    private static final String STEADY = "steady";

    @Parameters(paramLabel = "NAME", description = "What to run.")
    List<String> names = new ArrayList<>();

    @Option(names = "--runtime", paramLabel = "SECONDS", description = "Measured time of each job.")
    int runtimeSeconds = 5;

    @Option(names = "--ramp", paramLabel = "SECONDS", description = "Unmeasured time before it.")
    int rampSeconds = 2;

    @Option(names = "--repeats", paramLabel = "N", description = "Runs of each measurement.")
    int repeats = 3;

    @Option(names = "--minutes", paramLabel = "N", description = "Length of steady.")
    int steadyMinutes = 10;

    @Option(names = "--ceph", description = "Run the fio jobs on Ceph too.")
    boolean cephOnJobs;

    @Option(names = "--alone", description = "Run no peer.")
    boolean alone;

    @Option(names = "--directory", paramLabel = "DIR", description = "On the disk to measure; needs 25 GiB free.")
    Path directory = Build.root().resolve("target");

    @Option(names = "--print-needs", hidden = true)
    boolean printNeeds;

    @Override
    public void run() {
        validate();
        if (printNeeds) {
            needs().forEach(programAndPackage -> System.out.println("needs " + programAndPackage));
            System.out.println(wants("kubelets") ? "kubelets" : "");
            return;
        }
        var report = new Report();
        try {
            if (!names.equals(List.of("admission"))) {
                runOnCluster(report);
            }
            if (wants("admission")) {
                new AdmissionSection(report, repeats).run();
            }
        } finally {
            System.out.print(report.render());
        }
    }

    private void runOnCluster(Report report) {
        try (var workshop = new Workshop(directory)) {
            var keelson = new Keelson(workshop);
            try {
                runSections(workshop, keelson, report);
            } catch (RuntimeException e) {
                System.err.print(keelson.cluster().logTails());
                throw e;
            }
        }
    }

    private void runSections(Workshop workshop, Keelson keelson, Report report) {
        var fio = new Fio(workshop.scratch(), Duration.ofSeconds(rampSeconds), Duration.ofSeconds(runtimeSeconds));
        if (!jobs().isEmpty()) {
            new JobSection(workshop, fio, report, repeats).run(jobs(), keelson, !alone, cephOnJobs);
        }
        var recovery = new RecoverySection(workshop, keelson, fio, report, repeats);
        if (wants("rebuild") || wants("resync") || wants("holes")) {
            recovery.times(wants("rebuild"), wants("resync"), wants("holes"), !alone);
        }
        if (wants("yield")) {
            recovery.clientRate();
        }
        if (wants("delta")) {
            recovery.delta();
        }
        if (wants("resume")) {
            recovery.resume();
        }
        var failover = new FailoverSection(keelson, fio, report, repeats);
        if (wants("pauses")) {
            failover.pauses();
        }
        if (wants(STEADY)) {
            failover.steady(Duration.ofMinutes(steadyMinutes));
        }
        if (wants("kubelets")) {
            keelson.cluster().down();
            new KubeletSection(workshop, report, repeats).run();
        }
    }

    private void validate() {
        for (String name : names) {
            if (!DEFAULT.contains(name)
                    && !name.equals(STEADY)
                    && Arrays.stream(Job.values()).noneMatch(job -> job.letter().equals(name))) {
                throw new Failure("There is no benchmark \"%s\". ./dev bench --help lists them.".formatted(name));
            }
        }
        if (runtimeSeconds < 1 || repeats < 1 || steadyMinutes < 1 || rampSeconds < 0) {
            throw new Failure("--runtime, --repeats and --minutes must be at least 1, and --ramp at least 0.");
        }
        if (alone && cephOnJobs) {
            throw new Failure("--alone runs no peer and --ceph adds one. Give one of them.");
        }
    }

    private boolean wants(String name) {
        return (names.isEmpty() ? DEFAULT : names).contains(name);
    }

    private List<Job> jobs() {
        return Arrays.stream(Job.values())
                .filter(job -> wants("jobs") || wants(job.letter()))
                .toList();
    }

    private List<String> needs() {
        var needs = new ArrayList<>(List.of("fio:fio"));
        if (!alone && !jobs().isEmpty()) {
            needs.addAll(List.of("nbdkit:nbdkit", "qemu-storage-daemon:qemu-system-common"));
        }
        if (cephOnJobs || (!alone && (wants("rebuild") || wants("resync")))) {
            needs.addAll(List.of("ceph-mon:ceph-mon", "ceph-mgr:ceph-mgr", "ceph-osd:ceph-osd", "rbd:ceph-common"));
        }
        return needs;
    }
}
