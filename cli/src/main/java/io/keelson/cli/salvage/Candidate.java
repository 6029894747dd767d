package io.keelson.cli.salvage;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.keelson.authority.Position;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.StoreState;
import io.keelson.cli.base.Resources;
import io.keelson.crds.Replica;
import io.keelson.crds.StoreReport;
import io.keelson.crds.Volume;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// What one replica holds, as far as the resources tell.
///
/// @param position its last record when it promised `promisedEpoch`; it may have taken more since
/// @param lastSeen how the last primary saw it
/// @param returning it is a voter on a running node, whose store may yet open
/// @param unfit why the volume cannot go on from it; absent if it can
record Candidate(
        String replica,
        String node,
        boolean primary,
        boolean voter,
        long promisedEpoch,
        @Nullable Position position,
        boolean tornTail,
        StoreReport.@Nullable PeerPhase lastSeen,
        boolean returning,
        @Nullable String unfit) {
    static Candidate of(Volume volume, Replica replica, Set<String> alive, StoreReport.@Nullable PeerPhase lastSeen) {
        String name = nameOf(replica);
        Optional<ReplicaReport> report = replica.report();
        boolean voter = volume.getStatus().voters().contains(name);
        StoreState state = report.map(ReplicaReport::state).orElse(StoreState.OPENING);
        return new Candidate(
                name,
                replica.getSpec().node(),
                Resources.isPrimary(volume, name),
                voter,
                report.map(ReplicaReport::promisedEpoch).orElse(0L),
                report.map(ReplicaReport::position).orElse(null),
                report.filter(ReplicaReport::tornTail).isPresent(),
                lastSeen,
                voter
                        && alive.contains(replica.getSpec().node())
                        && (state == StoreState.OPENING || state == StoreState.BLOCKED),
                unfit(replica, alive));
    }

    private static @Nullable String unfit(Replica replica, Set<String> alive) {
        StoreReport report = replica.statusOrEmpty().report();
        if (!alive.contains(replica.getSpec().node())) {
            return "its node is down";
        } else if (report == null) {
            return "it has no store yet";
        } else if (report.state() != StoreReport.State.Ready) {
            return "its store is " + report.state() + (report.detail().isEmpty() ? "" : ": " + report.detail());
        }
        return report.position() == null ? "its store is not complete" : null;
    }

    /// The greater has the later writes. While an epoch has a primary, positions are from its start, and say less
    /// than that primary's word.
    static Comparator<Candidate> byLatestWrites(boolean epochHasPrimary) {
        return Comparator.comparing(Candidate::primary)
                .thenComparingLong(Candidate::promisedEpoch)
                .thenComparing(candidate -> epochHasPrimary && candidate.wasInSync())
                .thenComparing(candidate -> requireNonNullElse(candidate.position(), Position.START))
                .thenComparing(candidate -> !candidate.tornTail())
                .thenComparing(Candidate::voter);
    }

    boolean survives() {
        return unfit == null;
    }

    boolean wasInSync() {
        return lastSeen == StoreReport.PeerPhase.InSync;
    }

    String role() {
        return primary ? "Primary" : voter ? "Voter" : "Learner";
    }

    String holds() {
        return position == null ? "" : "record %d of epoch %d".formatted(position.lsn(), position.epoch());
    }
}
