package io.keelson.engine.wire;

import io.keelson.authority.Position;
import io.keelson.engine.block.History;
import io.keelson.engine.block.WalRecord;
import java.util.List;

/// Consecutive records, and the position that they follow.
///
/// @param commit a commit notice, obeyed only by a log that holds it (R3)
public record Records(Position previous, List<WalRecord> list, Position commit) {
    /// `list` with the commit position, as far as the receiver will hold it.
    public static Records after(long lsn, List<WalRecord> list, History history, long committedLsn) {
        return new Records(
                history.positionAt(lsn), list, history.positionAt(Math.min(committedLsn, lsn + list.size())));
    }

    public Position last() {
        return list.isEmpty() ? previous : list.getLast().position();
    }

    public long weight() {
        long weight = 0;
        for (WalRecord record : list) {
            weight += record.change().weight();
        }
        return weight;
    }
}
