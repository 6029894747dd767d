package io.keelson.authority;

import io.keelson.authority.Authority.Attachment;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Primary;
import io.keelson.authority.Memory.Election;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The one procedure by which a volume gets a primary (A2).
final class Elections {
    private Elections() {}

    static void begin(Pass pass, Notice cause) {
        begin(pass, cause, null, List.of());
    }

    /// Raises the epoch and names no primary.
    static void begin(Pass pass, Notice cause, @Nullable String target, List<String> shunned) {
        Draft draft = pass.draft;
        draft.epoch++;
        draft.primary = null;
        draft.election = new Election(pass.nowMillis, target, shunned);
        pass.events.add(cause.reason().because("Epoch " + draft.epoch + " began: " + cause.message() + "."));
    }

    static void namePrimary(Pass pass) {
        Draft draft = pass.draft;
        if (draft.epoch == 0 || draft.primary != null) {
            return;
        }
        var ballot = new Ballot(pass);
        ballot.eligible().stream()
                .max(Comparator.comparing(Ballot.Answer::voter, byPreference(pass))
                        .thenComparing(Ballot.Answer::position))
                .filter(best -> !worthWaiting(pass, ballot, best.voter()) || waitOver(pass))
                .ifPresent(best -> name(pass, best));
    }

    /// Answers that this operator did not see come in may be those of a backup, in an epoch that went on to have a
    /// primary. Only a new epoch makes sure of fresh ones (A9).
    private static void name(Pass pass, Ballot.Answer best) {
        Draft draft = pass.draft;
        Election election = draft.election;
        if (beganUnwatched(pass)) {
            Notice cause = Reason.NEW_EPOCH.because("the operator had not watched the last election from its start");
            begin(pass, cause, election.target(), election.shunned());
            return;
        }
        Member voter = best.voter();
        draft.primary = new Primary(voter.replica(), voter.node(), best.incarnation());
        pass.events.add(
                Reason.PRIMARY_NAMED.because(Words.replica(voter) + " is the primary of epoch " + draft.epoch + "."));
    }

    /// The time is from the clock of whichever operator began the election, so it alone may mislead. So may the
    /// epoch, if it was read from a cache that the new watch had not filled yet.
    private static boolean beganUnwatched(Pass pass) {
        NodeReports seen = pass.observation.nodeReports();
        long watchingSince = seen.watchingSince().toEpochMilli();
        return pass.draft.epoch <= seen.firstWatchedEpoch()
                || (pass.draft.election.startedMillis() < watchingSince && watchingSince <= pass.nowMillis);
    }

    /// The greater is the better primary.
    static Comparator<Member> byPreference(Pass pass) {
        Draft draft = pass.draft;
        return Comparator.comparing((Member voter) -> likelyAlive(pass, voter))
                .thenComparing(voter -> voter.replica().equals(draft.election.target()))
                .thenComparing(new Reach(pass)::canServe)
                .thenComparing(voter -> !voter.leaving())
                .thenComparing(voter -> !FullDisks.isFull(pass, voter))
                .thenComparing(voter -> !pass.departing(voter))
                .thenComparing(pass::promoted)
                .thenComparing(voter -> draft.isAttachedTo(voter.node()))
                .thenComparing(voter -> Restoring.readsLocally(draft, voter));
    }

    private static boolean likelyAlive(Pass pass, Member voter) {
        return pass.alive(voter.node())
                && pass.readyReport(voter).isPresent()
                && !pass.draft.election.shunned().contains(voter.replica());
    }

    private static boolean worthWaiting(Pass pass, Ballot ballot, Member best) {
        Attachment attachment = pass.draft.attachment;
        if (attachment != null && attachment.incarnation() == null && pass.alive(attachment.node())) {
            return true; // Its first report would cost a second election.
        }
        // Any further answer can make a better voter eligible, not only that voter's own.
        return ballot.silent().stream().anyMatch(voter -> likelyAlive(pass, voter))
                && pass.draft.votingMembers().stream()
                        .anyMatch(voter -> byPreference(pass).compare(voter, best) > 0);
    }

    private static boolean waitOver(Pass pass) {
        Election election = pass.draft.election;
        return pass.pauseOver(
                election.startedMillis(),
                election.shunned().isEmpty() || election.target() != null
                        ? pass.settings.handoverWait()
                        : pass.settings.failoverWait());
    }
}
