package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.ReplicaReport;
import io.keelson.engine.simulation.cluster.Violation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// A3: an epoch has one primary, in one process lifetime, and only the one that was named acts as such.
final class OnePrimaryPerEpoch implements Invariant {
    private final Map<Long, Authority.Primary> named = new HashMap<>();
    private long epoch;

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        Violation.unless(authority.epoch() >= epoch, "the epoch fell from %d to %d", epoch, authority.epoch());
        epoch = authority.epoch();
        Authority.Primary earlier = named.putIfAbsent(epoch, authority.primary());
        Violation.unless(
                earlier == null || earlier.equals(authority.primary()),
                "epoch %d has two primaries: %s and %s",
                epoch,
                earlier,
                authority.primary());
    }

    @Override
    public void replicaReported(String node, ReplicaReport report) {
        if (report.leadership() != null) {
            Authority.Primary primary = named.get(report.leadership().epoch());
            Violation.unless(
                    new Authority.Primary(report.replica(), node, report.incarnation()).equals(primary),
                    "%s leads an epoch of %s",
                    report,
                    primary);
        }
    }
}
