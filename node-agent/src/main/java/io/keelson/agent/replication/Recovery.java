package io.keelson.agent.replication;

import io.keelson.agent.protocol.Facts;
import io.keelson.agent.store.History;
import io.keelson.agent.store.RebuildProgress;
import io.keelson.authority.Position;
import java.util.Optional;

/// What the primary does next for one replica. Nothing else chooses (R2, R4).
sealed interface Recovery {
    /// The log has a divergent tail. Once that is cut, the replica gives fresh facts.
    record Cut(Position shared) implements Recovery {}

    record KeepUp() implements Recovery {}

    record CatchUp() implements Recovery {}

    /// @param trusted as much of the replica's blocks as lies on the primary's own history (R9)
    record Rebuild(RebuildProgress trusted) implements Recovery {}

    /// The primary's log.
    ///
    /// @param liveAfterLsn the live lane can start here: the head, or just before it if that is the epoch-start
    ///     record
    record Log(History history, long retainedAfterLsn, long liveAfterLsn, long committedLsn) {}

    static Recovery decide(Facts facts, boolean voter, Log log) {
        if (facts.rebuild() != null) {
            return new Rebuild(trusted(facts.rebuild(), facts.floor(), log.history));
        }
        if (!voter && facts.head().equals(Position.START) && log.committedLsn > 0) {
            return new Rebuild(RebuildProgress.NOTHING);
        }
        Optional<Position> shared = log.history.sharedWith(facts.history());
        if (shared.isEmpty() || shared.get().lsn() < log.retainedAfterLsn) {
            return new Rebuild(trusted(new RebuildProgress(facts.floor(), 0, null), facts.floor(), log.history));
        }
        if (!shared.get().equals(facts.head())) {
            return new Cut(shared.get());
        }
        return facts.head().lsn() >= log.liveAfterLsn ? new KeepUp() : new CatchUp();
    }

    /// @param highest the latest committed position that the replica has taken in
    private static RebuildProgress trusted(RebuildProgress claimed, Position highest, History history) {
        if (!history.holds(highest)) {
            return RebuildProgress.NOTHING;
        }
        Position floor = claimed.floor() != null && history.holds(claimed.floor()) ? claimed.floor() : null;
        return claimed.base() != null && history.holds(claimed.base())
                ? new RebuildProgress(floor, claimed.cursor(), claimed.base())
                : new RebuildProgress(floor, 0, null);
    }
}
