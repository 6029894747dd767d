package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.SnapshotReport;
import io.keelson.engine.simulation.cluster.Causes;
import io.keelson.engine.simulation.cluster.Violation;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/// A snapshot that a primary has reported is in every later report, once and unchanged, until it is ordered dropped
/// (S2, S4). Only a node that an authority has granted one is sent any of it (S5).
final class ReportedSnapshotsStay implements Invariant {
    private final Map<Long, Reported> reported = new TreeMap<>();
    private final Set<Long> dropped = new HashSet<>();
    private final Set<String> granted = new HashSet<>();
    private long salvagedEpoch;

    private record Reported(long epoch, long takenMillis) {}

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        authority.lineage().in(Lineage.State.DROPPING).forEach(entry -> dropped.add(entry.number()));
        authority.lineage().grants().forEach(grant -> granted.addAll(grant.nodes()));
        if (Causes.includeAny(events, Reason.SALVAGED)) {
            reported.clear();
            salvagedEpoch = authority.epoch();
        }
    }

    @Override
    public void snapshotSent(String from, String to) {
        Violation.unless(granted.contains(to), "%s sent a snapshot to %s, which has no grant", from, to);
    }

    @Override
    public void replicaReported(String node, ReplicaReport report) {
        ReplicaReport.Leadership leadership = report.leadership();
        if (leadership == null || leadership.snapshots() == null || leadership.epoch() < salvagedEpoch) {
            return;
        }
        List<SnapshotReport.Held> held = leadership.snapshots().held();
        held.forEach(each -> reported.putIfAbsent(each.number(), new Reported(leadership.epoch(), each.takenMillis())));
        reported.forEach((number, first) -> {
            List<Long> times = held.stream()
                    .filter(each -> each.number() == number)
                    .map(SnapshotReport.Held::takenMillis)
                    .toList();
            Violation.unless(
                    times.equals(List.of(first.takenMillis))
                            || (times.isEmpty() && (dropped.contains(number) || leadership.epoch() < first.epoch)),
                    "snapshot %d was reported as %s, and %s now has it at %s",
                    number,
                    first,
                    report.replica(),
                    times);
        });
    }
}
