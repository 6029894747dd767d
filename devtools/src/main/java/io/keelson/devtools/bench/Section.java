package io.keelson.devtools.bench;

import java.util.EnumSet;
import java.util.Locale;

/// The parts of the benchmark, in the order in which they run.
enum Section {
    JOBS,
    SIZES,
    REMOTE,
    THIN,
    DEGRADED,
    REBUILD,
    RESYNC,
    HOLES,
    YIELD,
    DELTA,
    RESUME,
    PAUSES,
    SNAPSHOTS,
    WRITES,
    SPACE,
    VERIFY,
    AGED,
    HISTORY,
    TRANSFER,
    STEADY,
    BUSY,
    LARGE,
    AGENT,
    HUGE,
    SCALE,
    KUBELETS,
    PGBENCH,
    ADMISSION;

    String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    /// Whether it is fio on Keelson and both peers in turn. These sections share the running peers.
    boolean isComparison() {
        return EnumSet.range(JOBS, DEGRADED).contains(this);
    }
}
