package io.keelson.authority;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/// The facts that an agent states about one replica. It changes on events only, never with ordinary I/O.
///
/// @param incarnation new each time that an agent starts to run the replica
/// @param detail the cause of any state but `READY`, in words for a person
/// @param promisedEpoch the store durably refuses all older epochs
/// @param electionMillis the start of the election that this promise was made to, which tells it from another of the
///     same epoch (A9); -1 if it was made to a primary, and 0 if the agent does not say
/// @param position the last durable record when this incarnation promised that epoch, or finished a rebuild in it;
///     absent unless the store is ready, recorded and complete
/// @param tornTail the store dropped the end of its WAL and has not been in sync since
/// @param unreachablePrimaryEpoch the epoch whose primary has no connection to this node; else 0
/// @param laterRevision the revision of the store's own authority, if the agent was given an older one; else 0
/// @param keptBytes the disk space that a retired store holds; else 0
/// @param full the store is open, on a disk that has no room for more data
/// @param leadership present while this replica is the primary
public record ReplicaReport(
        String volumeId,
        String replica,
        String incarnation,
        StoreState state,
        String detail,
        @Nullable String storeId,
        long promisedEpoch,
        long electionMillis,
        @Nullable Position position,
        boolean tornTail,
        long unreachablePrimaryEpoch,
        long laterRevision,
        long keptBytes,
        boolean full,
        @Nullable Leadership leadership) {
    /// @param serving the epoch-start record is committed and a write quorum is within reach
    /// @param peers every other member, by identity
    /// @param snapshots absent until the epoch-start record is committed
    public record Leadership(
            long epoch,
            boolean serving,
            Map<String, PeerState> peers,
            @Nullable Proposal proposal,
            @Nullable SnapshotReport snapshots) {}
}
