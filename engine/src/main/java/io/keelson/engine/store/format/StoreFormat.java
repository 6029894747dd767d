package io.keelson.engine.store.format;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/// The format that this code writes, and how a store of an older one is brought up to it as it opens (P8).
///
/// @param migrations by the marker that each starts from
public record StoreFormat(int marker, Map<Integer, Migration> migrations) {
    /// Format 2 only adds kinds of record, and parts that a file may end without, so a store of format 1 is one of 2.
    public static final StoreFormat CURRENT = new StoreFormat(2, Map.of(1, new Migration.MarkerOnly()));

    /// The migrations that a store needs, in order.
    public List<Migration> migrationsFrom(int found) throws StoreException {
        var steps = new ArrayList<Migration>();
        for (int from = found; from < marker; from++) {
            Migration step = migrations.get(from);
            if (step == null) {
                throw StoreException.blocked("no migration from store format " + from
                        + " is known. Nothing was changed. Open it with the release that wrote it.");
            }
            steps.add(step);
        }
        return steps;
    }
}
