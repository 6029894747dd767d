package io.keelson.engine.replica;

import java.util.List;

/// How a volume stands, as its primary alone knows.
///
/// @param dataBytes the blocks that hold data, on one replica
/// @param snapshotBytes what only snapshots hold, on one replica
public record PrimaryFigures(long dataBytes, long snapshotBytes, List<Lag> lags) {
    /// @param records committed, and not known to be in the replica's log
    /// @param nanos for how long it has been out of sync under this primary; 0 while it is in sync
    public record Lag(String replica, String node, long records, long nanos) {}
}
