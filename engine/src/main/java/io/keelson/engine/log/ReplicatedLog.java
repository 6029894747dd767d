package io.keelson.engine.log;

import io.keelson.authority.Authority;
import io.keelson.engine.block.Change;
import java.util.List;

/// A volume's log, for one epoch, as those who write to it see it. What it holds is read from the primary's store.
///
/// It never refuses a record. Each writer keeps within a window of its own, and asks [#admit] before it adds data.
public interface ReplicatedLog {
    /// The latest of this epoch.
    Authority authority();

    /// Returns the record's LSN. The change is lent.
    long append(Change change);

    long committedLsn();

    /// Whether all that was appended in this epoch, its first record included, is committed.
    boolean isAllCommitted();

    /// Whether a record appended now would go out with the others of this turn, or be the only one in flight.
    boolean isBatchOpen();

    /// Whether enough replicas have room on their disks for more data.
    boolean hasRoom();

    /// As [#hasRoom], for data that is about to be appended: the log goes on without the replicas that are full.
    boolean admit();

    /// The most that any replica has been sent, and has not made durable.
    long longestBacklogBytes();

    /// Notes the blocks that the log changes beyond its present commit position, until the watch is closed.
    ChangeWatch watch();

    List<PeerStatus> peers();

    /// Listeners hear of each event in the order in which they subscribed.
    void subscribe(Listener listener);

    /// Never called from within a method of [ReplicatedLog].
    interface Listener {
        /// Called in the turn in which the commit position moves.
        default void committed() {}

        default void authorityChanged() {}

        /// The replicas, their states or their room may have changed.
        default void peersChanged() {}

        /// Nothing more is committed in this epoch, and nothing may be appended.
        default void ended() {}
    }
}
