package io.keelson.devtools.bench;

import static io.keelson.devtools.bench.Section.AGENT;
import static io.keelson.devtools.bench.Section.BUSY;
import static io.keelson.devtools.bench.Section.DEGRADED;
import static io.keelson.devtools.bench.Section.HUGE;
import static io.keelson.devtools.bench.Section.JOBS;
import static io.keelson.devtools.bench.Section.KUBELETS;
import static io.keelson.devtools.bench.Section.LARGE;
import static io.keelson.devtools.bench.Section.PGBENCH;
import static io.keelson.devtools.bench.Section.REBUILD;
import static io.keelson.devtools.bench.Section.REMOTE;
import static io.keelson.devtools.bench.Section.RESYNC;
import static io.keelson.devtools.bench.Section.SCALE;
import static io.keelson.devtools.bench.Section.SIZES;
import static io.keelson.devtools.bench.Section.STEADY;
import static io.keelson.devtools.bench.Section.THIN;

import io.keelson.devtools.bench.measure.Job;
import io.keelson.devtools.system.Failure;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/// What the names on the command line stand for.
record Selection(List<String> names) {
    private static final Set<Section> WIDE =
            Set.of(SIZES, REMOTE, THIN, DEGRADED, BUSY, LARGE, AGENT, HUGE, SCALE, PGBENCH);
    private static final Set<Section> STORE = EnumSet.range(Section.WRITES, Section.HISTORY);

    Selection {
        names = names.stream().map(name -> name.toLowerCase(Locale.ROOT)).toList();
        for (String name : names) {
            if (Arrays.stream(Section.values()).noneMatch(section -> isNamed(section, name))) {
                throw new Failure("There is no benchmark \"%s\". ./dev bench --help lists them.".formatted(name));
            }
        }
    }

    List<Section> sections() {
        return Arrays.stream(Section.values()).filter(this::has).toList();
    }

    boolean has(Section section) {
        return names.isEmpty()
                ? !WIDE.contains(section) && !STORE.contains(section) && section != STEADY
                : names.stream().anyMatch(name -> isNamed(section, name));
    }

    List<Job> jobs() {
        return Job.EIGHT.stream()
                .filter(job -> names.isEmpty() || names.contains(JOBS.word()) || names.contains(job.letter()))
                .toList();
    }

    /// Lines for `./dev`, which installs what they name.
    List<String> needs(Settings settings) {
        boolean compares = sections().stream().anyMatch(Section::isComparison);
        var needs = new ArrayList<>(List.of("needs fio:fio"));
        if (!settings.alone && (compares || has(PGBENCH))) {
            needs.addAll(List.of("needs nbdkit:nbdkit", "needs qemu-storage-daemon:qemu-system-common"));
        }
        if (settings.withCeph() && (compares || has(REBUILD) || has(RESYNC) || has(LARGE))) {
            Stream.of("ceph-mon:ceph-mon", "ceph-mgr:ceph-mgr", "ceph-osd:ceph-osd", "rbd:ceph-common")
                    .forEach(program -> needs.add("needs " + program));
        }
        if (has(Section.TRANSFER)) {
            needs.addAll(List.of("needs nbdcopy:libnbd-bin", "needs qemu-img:qemu-utils", "needs mkfs.ext4:e2fsprogs"));
        }
        if (has(KUBELETS) || has(PGBENCH)) {
            needs.add("kubelets");
        }
        return needs;
    }

    private static boolean isNamed(Section section, String name) {
        return name.equals(section.word())
                || (name.equals("wide") && WIDE.contains(section))
                || (name.equals("store") && STORE.contains(section))
                || (section == JOBS
                        && Job.EIGHT.stream().anyMatch(job -> job.letter().equals(name)));
    }
}
