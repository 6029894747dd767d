package io.keelson.engine.wire;

import io.keelson.authority.Position;
import io.keelson.engine.block.WalRecord;
import java.util.List;

/// Consecutive records, and the position that they follow.
///
/// @param commit a commit notice, obeyed only by a log that holds it (R3)
public record Records(Position previous, List<WalRecord> list, Position commit) {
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
