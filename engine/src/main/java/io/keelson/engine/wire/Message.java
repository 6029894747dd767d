package io.keelson.engine.wire;

import io.keelson.authority.Position;
import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.RecoveryPoints;
import io.keelson.engine.block.SnapshotRange;
import org.jspecify.annotations.Nullable;

/// Everything that agents say to each other, by who receives it.
public sealed interface Message {
    /// From the primary to another replica.
    sealed interface ToFollower extends Message {}

    /// From another replica to the primary.
    sealed interface ToPrimary extends Message {}

    /// What of that concerns the log. The three acknowledgements are three types (R1).
    sealed interface ToLog extends ToPrimary {}

    sealed interface FromAttachment extends Message {
        long connection();
    }

    sealed interface ToAttachment extends Message {
        long connection();

        /// For whoever owns the message's data.
        default void release() {}
    }

    /// From a replica of one volume to the primary of another, which asked it for a range of a snapshot.
    sealed interface FromSource extends Message {
        long id();
    }

    /// The live lane. With no records it only brings the commit position, and what other replicas need kept.
    record WalData(Records records, @Nullable RecoveryPoints needs) implements ToFollower {}

    /// Asks for facts, after cutting the replica's log back to `cutTo` if that is given (R3).
    ///
    /// @param head the primary's; a replica that holds it is back in sync
    record Sync(long round, Position head, @Nullable Position cutTo) implements ToFollower {}

    /// The answer to a sync, repeated as more becomes durable. Only this counts toward a quorum.
    ///
    /// @param round the last sync answered
    record SyncAck(long round, Facts facts) implements ToLog {}

    record SessionControl(Order order, Contract contract) implements ToFollower {
        public enum Order {
            /// Supersedes any earlier session.
            START,
            CANCEL,
            ACCEPT_COMPLETION
        }
    }

    /// @param viewsHeld how many of a base's views the replica holds (R13)
    record SessionAck(
            long session,
            Contract.Kind kind,
            Phase phase,
            long walAppliedLsn,
            int viewsHeld,
            long baseProgress,
            boolean baseComplete,
            long achievedLsn,
            String detail)
            implements ToLog {
        public enum Phase {
            ACCEPTED,
            PROGRESS,
            COMPLETED,
            FAILED
        }
    }

    /// The repair lanes of a session.
    sealed interface SessionData extends ToFollower {
        long session();

        record Wal(long session, Records records) implements SessionData {}

        record Base(long session, BaseBatch batch) implements SessionData {}
    }

    /// Frees one frame of a lane's window, and means nothing else.
    record SessionDataAck(long session, boolean baseLane) implements ToLog {}

    record Refused(Refusal reason) implements ToLog {}

    /// How the replica's disk stands. It comes before each answer to a sync, and whenever the disk fills or finds
    /// room.
    ///
    /// @param bytesIfEmptied if room is short, how much data would fit in place of the store's own; else negative
    record Room(boolean full, long bytesIfEmptied) implements ToLog {}

    /// A step of a repair or a scrub.
    record RepairRequest(long id, RepairStep step) implements ToFollower {}

    record RepairReply(long id, RepairResult result) implements ToPrimary {}

    /// Starts a numbered connection, which ends all lower ones (T3).
    record Open(long connection, String attachmentId, String incarnation) implements FromAttachment {}

    /// The primary serves, and has committed all that it took from earlier connections.
    record Opened(long connection) implements ToAttachment {}

    /// @param id rises with each request of a connection
    record Request(long connection, long id, Operation operation) implements FromAttachment {}

    record Reply(long connection, long id, Outcome outcome) implements ToAttachment {
        @Override
        public void release() {
            if (outcome instanceof Outcome.Data(var blocks)) {
                blocks.release();
            }
        }
    }

    record ConnectionRefused(long connection, Refusal reason) implements ToAttachment {}

    /// Comes before a connection's first request: so many of its first writes may have been stored already.
    record Resends(long connection, int count) implements FromAttachment {}

    /// Asks to be told once writes are taken again.
    record AwaitRoom(long connection) implements FromAttachment {}

    record RoomFound(long connection) implements ToAttachment {}

    /// Asks any replica for the data of a snapshot from `firstBlock` up to `endBlock`. The envelope names the volume
    /// that has the snapshot, and the replica and epoch that the answer is for.
    ///
    /// @param reader the ID under which that volume's authority grants the snapshot
    record ReadRange(long id, String reader, long snapshot, long firstBlock, long endBlock) implements Message {}

    record RangeData(long id, SnapshotRange range) implements FromSource {}

    record RangeRefused(long id, String reason) implements FromSource {}
}
