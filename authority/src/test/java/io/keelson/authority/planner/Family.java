package io.keelson.authority.planner;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Lineage.State;
import io.keelson.authority.Position;
import io.keelson.authority.ReplicaReport.Leadership;
import io.keelson.authority.SnapshotReport;
import io.keelson.authority.SnapshotReport.Held;
import io.keelson.authority.Transfers;
import io.keelson.authority.plan.LineageRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/// The snapshots of a [Scene]'s volume: what is asked, and a model primary that obeys at once.
final class Family {
    static final long FILLED_LSN = 50;

    final List<String> wanted = new ArrayList<>();
    final Set<String> deleted = new TreeSet<>();
    final List<Scene> readers = new ArrayList<>();
    final Map<Long, Held> held = new TreeMap<>();
    long flushedThrough = Long.MAX_VALUE;
    Scene holder;
    String snapshot;
    boolean filled;
    Transfers transfers = Transfers.NONE;
    Position filledAt;
    String standstill;
    /// The primary commits nothing.
    boolean stuck;

    LineageRequest request() {
        LineageRequest.Source source = holder == null
                ? null
                : new LineageRequest.Source(
                        snapshot == null ? "demo" : snapshot, snapshot != null, holder.authority, holder.deleting);
        return new LineageRequest(
                wanted,
                deleted,
                flushedThrough,
                source,
                readers.stream().map(reader -> reader.authority).toList(),
                filledAt,
                transfers);
    }

    Leadership lead(Authority authority, Leadership leadership) {
        if (!stuck) {
            for (Lineage.Snapshot entry : authority.lineage().in(State.WANTED)) {
                held.putIfAbsent(
                        entry.number(),
                        new Held(entry.number(), 1000, authority.spec().sizeBytes(), 7));
            }
            authority.lineage().in(State.DROPPING).forEach(entry -> held.remove(entry.number()));
        }
        return new Leadership(
                leadership.epoch(),
                leadership.serving(),
                leadership.peers(),
                leadership.proposal(),
                new SnapshotReport(List.copyOf(held.values()), 40, 100, filled, filled ? FILLED_LSN : 0, standstill));
    }
}
