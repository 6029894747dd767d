package io.keelson.cli.recover;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.keelson.authority.Authority;
import io.keelson.authority.Position;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.StoreState;
import io.keelson.cli.base.Resources;
import io.keelson.cli.base.Table;
import io.keelson.crds.Replica;
import io.keelson.crds.StoreReport;
import io.keelson.crds.Volume;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// What a salvage would do. Its fields are those of `-o json`.
///
/// @param replicas the best survivor first
/// @param from the replica to go on from; absent if there is an `obstacle`
/// @param risk what may be lost, in words
record SalvagePlan(
        String volume,
        long epoch,
        String cause,
        List<Candidate> replicas,
        @Nullable String from,
        @Nullable String risk,
        @Nullable String obstacle) {
    /// @param alive the nodes whose agents run
    /// @param wanted the user's choice of survivor
    static SalvagePlan of(Volume volume, List<Replica> objects, Set<String> alive, @Nullable String wanted) {
        Authority authority = volume.authority().orElseThrow();
        // After a restore of etcd, the volume's later replicas are not in its record.
        List<Replica> live = objects.stream()
                .filter(replica -> volume.owns(replica)
                        && (volume.underSurvey()
                                || authority.member(nameOf(replica)).isPresent()))
                .toList();
        Map<String, StoreReport.PeerPhase> seen = lastView(live);
        List<Candidate> candidates = live.stream()
                .map(replica -> Candidate.of(volume, replica, alive, seen.get(nameOf(replica))))
                .sorted(Comparator.comparing(Candidate::survives)
                        .thenComparing(Candidate.byLatestWrites(authority.primary() != null))
                        .reversed())
                .toList();
        Optional<Candidate> chosen = candidates.stream()
                .filter(candidate -> wanted == null || candidate.replica().equals(wanted))
                .findFirst();
        Optional<String> obstacle = obstacle(volume, chosen, wanted)
                .or(() -> candidates.stream()
                        .filter(candidate -> wanted == null && candidate.returning())
                        .findFirst()
                        .map(candidate -> "%s may still come back, since %s. Wait for it, or choose with --from."
                                .formatted(candidate.replica(), candidate.unfit())));
        Candidate survivor = chosen.filter(_ -> obstacle.isEmpty()).orElse(null);
        String from = survivor == null ? null : survivor.replica();
        String risk = survivor == null ? null : risk(survivor, candidates, volume.underSurvey());
        String cause = Resources.explanation(volume);
        return new SalvagePlan(nameOf(volume), authority.epoch(), cause, candidates, from, risk, obstacle.orElse(null));
    }

    /// A primary that dies leaves its last report behind. It says nothing if another may have led since.
    private static Map<String, StoreReport.PeerPhase> lastView(List<Replica> replicas) {
        var view = new HashMap<String, StoreReport.PeerPhase>();
        long latestEpoch = -1;
        for (Replica replica : replicas) {
            StoreReport report = replica.statusOrEmpty().report();
            StoreReport.Leadership leadership = report == null ? null : report.leadership();
            if (leadership != null && leadership.epoch() > latestEpoch) {
                latestEpoch = leadership.epoch();
                view.clear();
                view.put(nameOf(replica), StoreReport.PeerPhase.InSync);
                leadership.peers().forEach(peer -> view.put(peer.replica(), peer.state()));
            }
        }
        long viewEpoch = latestEpoch;
        boolean outdated = replicas.stream()
                .flatMap(replica -> replica.report().stream())
                .anyMatch(report -> report.promisedEpoch() > viewEpoch + 1
                        || requireNonNullElse(report.position(), Position.START).epoch() > viewEpoch);
        return outdated ? Map.of() : view;
    }

    Set<String> survivors() {
        return replicas.stream()
                .filter(Candidate::survives)
                .map(Candidate::replica)
                .collect(Collectors.toSet());
    }

    private static Optional<String> obstacle(Volume volume, Optional<Candidate> chosen, @Nullable String wanted) {
        if (wanted != null) {
            return chosen.isEmpty()
                    ? Optional.of("%s is no live replica of %s.".formatted(wanted, nameOf(volume)))
                    : chosen.map(Candidate::unfit).map(why -> "Cannot salvage from %s: %s.".formatted(wanted, why));
        } else if (chosen.filter(Candidate::survives).isEmpty()) {
            return Optional.of("No replica that is in reach has a complete store. Bring back a node or a disk.");
        }
        return volume.underSurvey()
                ? Optional.of("The record went back in time, so positions may be of different histories."
                        + " Choose the replica whose writes you want, with --from.")
                : Optional.empty();
    }

    private static String risk(Candidate chosen, List<Candidate> all, boolean wentBack) {
        Candidate best = all.getFirst();
        var sentences = new ArrayList<String>();
        if (chosen.primary() && !wentBack) {
            sentences.add("No acknowledged write: this is the primary, and it has them all.");
        } else if (chosen.wasInSync() && !wentBack) {
            sentences.add("It was in sync when last seen, so only the last writes before the outage, if the others"
                    + " acknowledged them first. How many cannot be known without those replicas.");
        } else {
            sentences.add("It is not known to have been in sync, so all writes since it last was.");
        }
        if (chosen.tornTail()) {
            sentences.add("It has also dropped a damaged end of its log.");
        }
        if (!wentBack && !chosen.equals(best)) {
            sentences.add("%s is the better choice.".formatted(best.replica()));
        }
        return String.join(" ", sentences);
    }

    String text() {
        Table table = new Table()
                .column("REPLICA", replicas, Candidate::replica)
                .column("NODE", replicas, Candidate::node)
                .column("ROLE", replicas, Candidate::role)
                .column("LAST-SEEN", replicas, Candidate::lastSeen)
                .column("HOLDS-AT-LEAST", replicas, Candidate::holds)
                .column("SURVIVES", replicas, candidate -> candidate.survives() ? "yes" : "no: " + candidate.unfit());
        return "%s cannot serve. %s\n\n%s\n%s".formatted(volume, cause, table, from == null ? "" : consequences());
    }

    private Table consequences() {
        Stream<String> others = replicas.stream().map(Candidate::replica).filter(other -> !other.equals(from));
        return new Table()
                .row("Goes on from:", from)
                .row("May be lost:", risk)
                .row("Retires for good:", others.collect(Collectors.joining(", ")))
                .row("Clients:", "get I/O errors, and must connect again.");
    }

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
        static Candidate of(
                Volume volume, Replica replica, Set<String> alive, StoreReport.@Nullable PeerPhase lastSeen) {
            String name = nameOf(replica);
            Optional<ReplicaReport> report = replica.report();
            boolean voter = volume.getStatus().voters().contains(name);
            StoreState state = report.map(ReplicaReport::state).orElse(StoreState.OPENING);
            String node = replica.getSpec().node();
            return new Candidate(
                    name,
                    node,
                    Resources.isPrimary(volume, name),
                    voter,
                    report.map(ReplicaReport::promisedEpoch).orElse(0L),
                    report.map(ReplicaReport::position).orElse(null),
                    report.filter(ReplicaReport::tornTail).isPresent(),
                    lastSeen,
                    voter && alive.contains(node) && (state == StoreState.OPENING || state == StoreState.BLOCKED),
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
}
