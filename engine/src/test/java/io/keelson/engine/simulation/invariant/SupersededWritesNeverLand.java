package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.engine.simulation.cluster.Causes;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Violation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// T1: once a primary has been named for a later attachment, no write that an earlier one sends is acknowledged.
/// That such a write never shows either is part of [LinearizableHistory].
final class SupersededWritesNeverLand implements Invariant {
    private final SimulatedCluster cluster;
    private final Map<Integer, Long> fencedAtNanos = new HashMap<>();
    private int firstUnfenced;

    SupersededWritesNeverLand(SimulatedCluster cluster) {
        this.cluster = cluster;
    }

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        int current = authority.attachment() == null
                ? cluster.api().attachmentCount()
                : cluster.api().attachmentNumber(authority.attachment().id());
        if (Causes.includeAny(events, Reason.SALVAGED)) {
            // A salvage goes on without a fence quorum, and says that it loses writes.
            cluster.history().acceptLossBefore(current);
            firstUnfenced = current;
        }
        while (authority.primary() != null && firstUnfenced < current) {
            fencedAtNanos.put(firstUnfenced++, cluster.scheduler().nowNanos());
        }
    }

    @Override
    public void writeAcknowledged(String node, int attachment, long sentNanos) {
        Violation.unless(
                sentNanos < fencedAtNanos.getOrDefault(attachment, Long.MAX_VALUE),
                "a write that %s sent after its attachment was fenced was acknowledged",
                node);
    }
}
