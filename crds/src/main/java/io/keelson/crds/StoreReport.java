package io.keelson.crds;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.keelson.authority.Lists;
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
        Position position,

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
        ReplicaReport.Leadership leadership = report.leadership();
        return new StoreReport(
                report.incarnation(),
                Words.same(report.state(), State.class),
                report.detail(),
                report.storeId(),
                report.promisedEpoch(),
                report.electionMillis(),
                report.position(),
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
                position,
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

    public record PeerView(
            @Required @JsonPropertyDescription("Its identity.")
            String replica,

            @Required @JsonPropertyDescription("How the primary sees it.")
            PeerPhase state) {}

    public record Leadership(
            @JsonPropertyDescription("The epoch that it leads.")
            long epoch,

            @JsonPropertyDescription("It has a write quorum.")
            boolean serving,

            @JsonPropertyDescription("Every other live replica.")
            List<PeerView> peers,

            @JsonPropertyDescription("A change of voters, for the operator to ratify or refuse.") @Nullable
            Proposal proposal,

            @JsonPropertyDescription("The volume's snapshots, and the progress of its restore.") @Nullable
            SnapshotReport snapshots) {
        public Leadership {
            peers = Lists.orEmpty(peers);
        }

        static Leadership of(ReplicaReport.Leadership from) {
            List<PeerView> peers = from.peers().entrySet().stream()
                    .sorted(Map.Entry.comparingByKey())
                    .map(peer -> new PeerView(peer.getKey(), Words.same(peer.getValue(), PeerPhase.class)))
                    .toList();
            return new Leadership(from.epoch(), from.serving(), peers, from.proposal(), from.snapshots());
        }

        ReplicaReport.Leadership toLeadership() {
            var states = new TreeMap<String, PeerState>();
            peers.forEach(peer -> states.put(peer.replica(), Words.same(peer.state(), PeerState.class)));
            return new ReplicaReport.Leadership(epoch, serving, states, proposal, snapshots);
        }
    }
}
