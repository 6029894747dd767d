package io.keelson.engine.log;

import io.keelson.authority.Position;
import io.keelson.engine.block.History;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.wire.Facts;
import java.util.List;
import java.util.Optional;

/// What the primary does next for one replica. Nothing else chooses (R2, R4).
sealed interface Recovery {
    /// The log has a divergent tail. Once that is cut, the replica gives fresh facts.
    record Cut(Position shared) implements Recovery {}

    record KeepUp() implements Recovery {}

    record CatchUp() implements Recovery {}

    /// The replica would have to catch up on writes that its disk has no room for.
    record AwaitRoom() implements Recovery {}

    /// @param trusted as much of the replica's blocks as lies on the primary's own history (R9)
    /// @param newestKept the replica has all snapshots up to this number (R13)
    record Rebuild(RebuildProgress trusted, long newestKept) implements Recovery {}

    /// The primary's log.
    ///
    /// @param liveAfterLsn the live lane can start here: the head, or just before it if that is the epoch-start
    ///     record
    record Log(History history, List<Snapshot> snapshots, long retainedAfterLsn, long liveAfterLsn, long committedLsn) {
        /// A snapshot may be older than all that the log remembers.
        boolean holds(Position position) {
            return history.holds(position)
                    || snapshots.stream()
                            .anyMatch(snapshot -> snapshot.position().equals(position));
        }
    }

    static Recovery decide(Facts facts, boolean voter, Log log) {
        if (facts.rebuild() != null) {
            return rebuild(facts.rebuild(), facts, log);
        }
        if (!voter && facts.head().equals(Position.START) && log.committedLsn > 0) {
            return new Rebuild(RebuildProgress.NOTHING, 0);
        }
        Optional<Position> shared = log.history.sharedWith(facts.history());
        if (shared.isEmpty() || shared.get().lsn() < log.retainedAfterLsn) {
            return rebuild(new RebuildProgress(facts.floor(), 0, null), facts, log);
        }
        if (!shared.get().equals(facts.head())) {
            return new Cut(shared.get());
        }
        return facts.head().lsn() >= log.liveAfterLsn ? new KeepUp() : new CatchUp();
    }

    /// The replica's floor is the latest committed position that it has taken in. If that is of another history, so
    /// may be any of its blocks and snapshots.
    private static Rebuild rebuild(RebuildProgress claimed, Facts facts, Log log) {
        return log.holds(facts.floor())
                ? new Rebuild(trusted(claimed, log), facts.newestSnapshot())
                : new Rebuild(RebuildProgress.NOTHING, 0);
    }

    private static RebuildProgress trusted(RebuildProgress claimed, Log log) {
        Position floor = claimed.floor() != null && log.holds(claimed.floor()) ? claimed.floor() : null;
        return claimed.base() != null && log.holds(claimed.base())
                ? new RebuildProgress(floor, claimed.cursor(), claimed.base())
                : new RebuildProgress(floor, 0, null);
    }
}
