package io.keelson.authority.election;

import io.keelson.authority.Authority.Attachment;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Primary;
import io.keelson.authority.Memory.Election;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.NodeReports;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.Decision.Wait;
import io.keelson.authority.step.VolumeState;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The one procedure by which a volume gets a primary (A2).
public final class Elections {
    /// How long an election after a failure waits for a better voter that seems alive.
    private static final Duration FAILOVER_WAIT = Duration.ofMillis(200);

    /// The same for every other election; also the least age of an epoch that is handed over.
    static final Duration HANDOVER_WAIT = Duration.ofSeconds(1);

    /// The wait before a second unplanned election in a row. It doubles with each further one.
    static final Duration FIRST_BACKOFF = Duration.ofMillis(250);

    static final Duration LONGEST_BACKOFF = Duration.ofSeconds(30);

    private Elections() {}

    public static Decision begin(VolumeState volume, Notice cause) {
        return begin(volume, cause, null, List.of());
    }

    /// Raises the epoch and names no primary.
    public static Decision begin(VolumeState volume, Notice cause, @Nullable String target, List<String> shunned) {
        return new Decision.BeginEpoch(new Election(volume.nowMillis(), target, shunned))
                .and(Decision.event(
                        cause.reason(), "Epoch " + (volume.epoch() + 1) + " began: " + cause.message() + "."));
    }

    public static Decision namePrimary(VolumeState volume) {
        if (volume.epoch() == 0 || volume.authority().primary() != null) {
            return Decision.none();
        }
        var ballot = new Ballot(volume);
        return ballot.eligible().stream()
                .max(Comparator.comparing(Ballot.Answer::voter, byPreference(volume))
                        .thenComparing(Ballot.Answer::position))
                .map(best -> worthWaiting(volume, ballot, best.voter())
                        ? waitForBetterVoter(volume).then(() -> name(volume, best))
                        : name(volume, best))
                .orElseGet(Decision::none);
    }

    /// Answers that this operator did not see come in may be those of a backup, in an epoch that went on to have a
    /// primary. Only a new epoch makes sure of fresh ones (A9).
    private static Decision name(VolumeState volume, Ballot.Answer best) {
        if (beganUnwatched(volume)) {
            Notice cause = Reason.NEW_EPOCH.because("the operator had not watched the last election from its start");
            return begin(
                    volume, cause, volume.election().target(), volume.election().shunned());
        }
        Member voter = best.voter();
        String news = voter.describe() + " is the primary of epoch " + volume.epoch() + ".";
        return new Decision.NamePrimary(new Primary(voter.replica(), voter.node(), best.incarnation()))
                .and(Decision.event(Reason.PRIMARY_NAMED, news));
    }

    /// The time is from the clock of whichever operator began the election, so it alone may mislead. So may the
    /// epoch, if it was read from a cache that the new watch had not filled yet.
    private static boolean beganUnwatched(VolumeState volume) {
        NodeReports seen = volume.observation().nodeReports();
        long watchingSince = seen.watchingSince().toEpochMilli();
        return volume.epoch() <= seen.firstWatchedEpoch()
                || (volume.election().startedMillis() < watchingSince && watchingSince <= volume.nowMillis());
    }

    /// The greater is the better primary.
    static Comparator<Member> byPreference(VolumeState volume) {
        return Comparator.comparing((Member voter) -> likelyAlive(volume, voter))
                .thenComparing(voter -> voter.replica().equals(volume.election().target()))
                .thenComparing(new Reachability(volume)::canServe)
                .thenComparing(voter -> !voter.leaving())
                .thenComparing(voter -> !volume.isFull(voter))
                .thenComparing(voter -> !volume.departing(voter))
                .thenComparing(volume::promoted)
                .thenComparing(voter -> volume.isAttachedTo(voter.node()))
                .thenComparing(voter -> readsLocally(volume, voter));
    }

    private static boolean likelyAlive(VolumeState volume, Member voter) {
        return volume.isRunning(voter) && !volume.election().shunned().contains(voter.replica());
    }

    private static boolean worthWaiting(VolumeState volume, Ballot ballot, Member best) {
        Attachment attachment = volume.authority().attachment();
        if (attachment != null && attachment.incarnation() == null && volume.alive(attachment.node())) {
            return true; // Its first report would cost a second election.
        }
        // Any further answer can make a better voter eligible, not only that voter's own.
        return ballot.silent().stream().anyMatch(voter -> likelyAlive(volume, voter))
                && volume.votingMembers().stream()
                        .anyMatch(voter -> byPreference(volume).compare(voter, best) > 0);
    }

    private static Wait waitForBetterVoter(VolumeState volume) {
        boolean planned =
                volume.election().shunned().isEmpty() || volume.election().target() != null;
        return volume.sinceElection(planned ? HANDOVER_WAIT : FAILOVER_WAIT);
    }

    /// Whether this replica, as the primary, would fill the volume from its own node.
    private static boolean readsLocally(VolumeState volume, Member member) {
        return volume.lineage().filling().stream()
                .anyMatch(origin -> origin.nodes().contains(member.node()));
    }
}
