package io.keelson.devtools.bench;

import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.Folders;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/// `./dev bench`: picks the sections, runs them on a cluster of its own, and prints one report.
@Command(
        name = "bench",
        sortOptions = false,
        showDefaultValues = true,
        description = "Measure Keelson beside its peers. With no NAME, the first group runs.",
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
            "  snapshots taking one under load, keeping 250, and a restore",
            "  transfer  import and export of an ext4 image, beside nbdcopy",
            "  kubelets  claim to pod, a node's death and an agent's restart, on real kubelets",
            "  admission what fencing adds to a write, by JMH",
            "%nOnly by name; wide stands for all of these but steady:",
            "  sizes     requests of 512 B, 16K and 64K, and unaligned writes",
            "  remote    a client on a node with no replica",
            "  thin      writes to a volume that was never written",
            "  degraded  one replica down",
            "  busy      ten busy volumes on one node, beside one",
            "  large     minutes of writes over a large volume, then reads with cold caches",
            "  agent     an agent's memory with one volume, and its time to start",
            "  huge      a thin volume of 16 TiB",
            "  scale     50 and 500 volumes: creation, idle cost and a node's death",
            "  pgbench   PostgreSQL on a claim, beside the same device over QEMU quorum",
            "  steady    elections during full load",
            "%nOnly by name; store stands for all of these:",
            "  writes    4K writes just after a snapshot, and 64K writes beside 1M ones",
            "  space     the disk taken by snapshots, after trims, and while a node is frozen",
            "  verify    what a scrub compares of a volume with 256 snapshots",
            "  aged      reads after an hour of random writes and snapshots",
            "  history   an agent's memory with 256 snapshots of a 400Gi volume"
        })
public final class Bench implements Runnable {
    @Parameters(paramLabel = "NAME", description = "What to run.")
    List<String> names = new ArrayList<>();

    @Mixin
    Settings settings = new Settings();

    @Option(names = "--print-needs", hidden = true)
    boolean printNeeds;

    @Override
    public void run() {
        settings.validate();
        var selection = new Selection(names);
        if (printNeeds) {
            selection.needs(settings).forEach(System.out::println);
            return;
        }
        var report = new Report();
        try (var run = new Run(settings, selection, report)) {
            for (Section section : selection.sections()) {
                run.perform(section);
                Folders.write(settings.output().resolve("report.md"), report.render());
            }
        } finally {
            System.out.print(report.render());
        }
        if (report.hasFailures()) {
            throw new Failure("Some parts failed, as the report says. The other figures stand.");
        }
    }
}
