package io.keelson.crds;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.keelson.authority.PeerState;
import io.keelson.authority.Position;
import io.keelson.authority.Proposal;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.SnapshotReport;
import io.keelson.authority.StoreState;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/// A [ReplicaReport] as the API server keeps it. It holds no map, since a merge patch would keep a map's old keys.
public record StoreReport(
        @Required @JsonPropertyDescription("New each time that the agent starts to run the replica.")
        String incarnation,

        @Required
        @JsonPropertyDescription(
                "What the agent found. Blocked: the store's lock is held, or its format is newer than the agent.")
        State state,

        @JsonPropertyDescription("The cause of any state but Ready.")
        String detail,

        @JsonPropertyDescription("The random ID of the store.") @Nullable
        String storeId,

        @JsonPropertyDescription("The store refuses all older epochs.")
        long promisedEpoch,

        @JsonPropertyDescription(
                "When the election began that it promised that to, in milliseconds since 1970; -1 if it promised a primary.")
        long electionMillis,

        @JsonPropertyDescription("The last durable record when it promised that.") @Nullable
        LogPosition position,

        @JsonPropertyDescription("The store dropped the end of its log, and has not been in sync since.")
        boolean tornTail,

        @JsonPropertyDescription("The epoch whose primary is out of reach; else 0.")
        long unreachablePrimaryEpoch,

        @JsonPropertyDescription("The revision of the store's own authority, if the API server's is older; else 0.")
        long laterRevision,

        @JsonPropertyDescription("The disk space that a retired store holds; else 0.")
        long keptBytes,

        @JsonPropertyDescription("Its disk has no room for more data.")
        boolean full,

        @JsonPropertyDescription("Present while the replica is the primary.") @Nullable
        Leadership leadership) {
    public StoreReport {
        detail = requireNonNullElse(detail, "");
    }

    public static StoreReport of(ReplicaReport report) {
        Position position = report.position();
        ReplicaReport.Leadership leadership = report.leadership();
        return new StoreReport(
                report.incarnation(),
                Words.same(report.state(), State.class),
                report.detail(),
                report.storeId(),
                report.promisedEpoch(),
                report.electionMillis(),
                position == null ? null : LogPosition.of(position),
                report.tornTail(),
                report.unreachablePrimaryEpoch(),
                report.laterRevision(),
                report.keptBytes(),
                report.full(),
                leadership == null ? null : Leadership.of(leadership));
    }

    ReplicaReport toReport(String volumeId, String replica) {
        return new ReplicaReport(
                volumeId,
                replica,
                incarnation,
                Words.same(state, StoreState.class),
                detail,
                storeId,
                promisedEpoch,
                electionMillis,
                position == null ? null : position.toPosition(),
                tornTail,
                unreachablePrimaryEpoch,
                laterRevision,
                keptBytes,
                full,
                leadership == null ? null : leadership.toLeadership());
    }

    public enum State {
        Opening,
        Ready,
        Lost,
        Damaged,
        Failed,
        Blocked,
        Retired
    }

    public enum PeerPhase {
        Unreachable,
        CatchingUp,
        Rebuilding,
        InSync
    }

    public record LogPosition(
            @JsonPropertyDescription("The epoch that the record was written in.")
            long epoch,

            @JsonPropertyDescription("Its sequence number.") long lsn) {
        static LogPosition of(Position position) {
            return new LogPosition(position.epoch(), position.lsn());
        }

        Position toPosition() {
            return new Position(epoch, lsn);
        }
    }

    public record PeerView(
            @Required @JsonPropertyDescription("Its identity.")
            String replica,

            @Required @JsonPropertyDescription("How the primary sees it.")
            PeerPhase state) {}

    public record VoterProposal(
            @JsonPropertyDescription("The epoch that it was made in.")
            long epoch,

            @JsonPropertyDescription("The membership version that it was made from.")
            long membershipVersion,

            @Required @JsonPropertyDescription("The proposed voters.")
            List<String> voters) {}

    public record Leadership(
            @JsonPropertyDescription("The epoch that it leads.")
            long epoch,

            @JsonPropertyDescription("It has a write quorum.")
            boolean serving,

            @JsonPropertyDescription("Every other live replica.")
            List<PeerView> peers,

            @JsonPropertyDescription("A change of voters, for the operator to ratify or refuse.") @Nullable
            VoterProposal proposal,

            @JsonPropertyDescription("The volume's snapshots, and the progress of its restore.") @Nullable
            HeldSnapshots snapshots) {
        public Leadership {
            peers = Lists.orEmpty(peers);
        }

        static Leadership of(ReplicaReport.Leadership from) {
            List<PeerView> peers = from.peers().entrySet().stream()
                    .sorted(Map.Entry.comparingByKey())
                    .map(peer -> new PeerView(peer.getKey(), Words.same(peer.getValue(), PeerPhase.class)))
                    .toList();
            Proposal made = from.proposal();
            VoterProposal proposal =
                    made == null ? null : new VoterProposal(made.epoch(), made.membershipVersion(), made.voters());
            SnapshotReport snapshots = from.snapshots();
            HeldSnapshots held = snapshots == null ? null : HeldSnapshots.of(snapshots);
            return new Leadership(from.epoch(), from.serving(), peers, proposal, held);
        }

        ReplicaReport.Leadership toLeadership() {
            var states = new TreeMap<String, PeerState>();
            peers.forEach(peer -> states.put(peer.replica(), Words.same(peer.state(), PeerState.class)));
            Proposal made =
                    proposal == null ? null : new Proposal(proposal.epoch, proposal.membershipVersion, proposal.voters);
            SnapshotReport held = snapshots == null ? null : snapshots.toReport();
            return new ReplicaReport.Leadership(epoch, serving, states, made, held);
        }
    }

    /// A [SnapshotReport] as the API server keeps it.
    public record HeldSnapshots(
            @JsonPropertyDescription("The committed snapshots.")
            List<Held> held,

            @JsonPropertyDescription("How far a restore has come.")
            long restoredBytes,

            @JsonPropertyDescription("How far it has to go in all.")
            long totalBytes,

            @JsonPropertyDescription("All of the volume's source is committed.")
            boolean filled,

            @JsonPropertyDescription(
                    "The record up to which the log has all of it, until the Volume has noted that; else 0.")
            long filledLsn,

            @JsonPropertyDescription("Why the restore gets nowhere.") @Nullable
            String standstill) {
        public HeldSnapshots {
            held = Lists.orEmpty(held);
        }

        static HeldSnapshots of(SnapshotReport from) {
            List<Held> held = from.snapshots().stream()
                    .map(one -> new Held(one.number(), one.takenMillis(), one.sizeBytes(), one.exclusiveBytes()))
                    .toList();
            return new HeldSnapshots(
                    held, from.restoredBytes(), from.totalBytes(), from.filled(), from.filledLsn(), from.standstill());
        }

        SnapshotReport toReport() {
            List<SnapshotReport.Held> snapshots = held.stream()
                    .map(one -> new SnapshotReport.Held(one.number, one.takenMillis, one.sizeBytes, one.exclusiveBytes))
                    .toList();
            return new SnapshotReport(snapshots, restoredBytes, totalBytes, filled, filledLsn, standstill);
        }

        public record Held(
                @JsonPropertyDescription("Its number.") long number,

                @JsonPropertyDescription("When it was taken, in milliseconds since 1970.")
                long takenMillis,

                @JsonPropertyDescription("The volume's size at that time.")
                long sizeBytes,

                @JsonPropertyDescription("What dropping it would free on each replica.")
                long exclusiveBytes) {}
    }
}
