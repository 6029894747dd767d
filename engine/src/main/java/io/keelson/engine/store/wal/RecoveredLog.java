package io.keelson.engine.store.wal;

import io.keelson.engine.block.History;

/// The log as replay left it.
///
/// @param recent the tail that is not known to be committed
public record RecoveredLog(Segments segments, RecentRecords recent, History history, long settledLsn) {}
