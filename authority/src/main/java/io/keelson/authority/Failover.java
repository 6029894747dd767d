package io.keelson.authority;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Authority.Member;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Ends an epoch whose primary has restarted, resigned or been cut off (A3, A8).
final class Failover {
    private Failover() {}

    static void check(Pass pass) {
        pass.primary().ifPresent(primary -> check(pass, primary));
    }

    private static void check(Pass pass, Member primary) {
        Draft draft = pass.draft;
        String subject = "the primary " + Words.replica(primary);
        ReplicaReport report = pass.report(primary).orElse(null);
        if (report != null && report.state() != StoreState.READY && !isFromBeforeItOpened(report, draft)) {
            Elections.begin(
                    pass, Reason.FAILOVER.because(subject + " has no open store"), null, List.of(primary.replica()));
            return;
        }
        // The primary promised this epoch before it was named, so a report of an older one is only stale.
        if (report != null
                && report.promisedEpoch() == draft.epoch
                && !report.incarnation().equals(requireNonNull(draft.primary).incarnation())) {
            Elections.begin(pass, Reason.NEW_EPOCH.because(subject + " restarted"));
            return;
        }
        var complaints = new Complaints(pass, primary);
        var reach = new Reach(pass);
        Optional<Member> better = complaints.stalled() ? reach.betterThan(primary) : Optional.empty();
        if (better.isPresent()) {
            String why = subject + " is cut off from nodes that " + Words.replica(better.get()) + " reaches";
            elect(pass, why, better.get().replica(), List.of(primary.replica()));
        } else if (complaints.callForElection()
                && !complaints.returnedByPrimary(reach)
                && !mayGoOnWithFewer(pass, primary)) {
            elect(pass, subject + " is out of reach", null, complaints.suspects());
        }
    }

    /// An operator whose watch lags would otherwise depose each primary that another names.
    private static boolean isFromBeforeItOpened(ReplicaReport report, Draft draft) {
        return report.state() == StoreState.OPENING
                && report.detail().isEmpty()
                && report.incarnation().equals(requireNonNull(draft.primary).incarnation());
    }

    /// A primary beside the attachment that needs no majority gets a moment to propose the others out. Once deposed,
    /// it would fall behind them, and nobody could serve the attachment.
    private static boolean mayGoOnWithFewer(Pass pass, Member primary) {
        Draft draft = pass.draft;
        return draft.isAttachedTo(primary.node())
                && draft.minReplicas < Quorums.majority(draft.voters.size())
                && !draft.election.shunned().isEmpty()
                && !pass.pauseOver(draft.election.startedMillis(), pass.settings.handoverWait());
    }

    private static void elect(Pass pass, String why, @Nullable String target, List<String> shunned) {
        pass.attempt(pass.draft.failovers, pass.settings.firstBackoff(), pass.settings.longestBackoff())
                .ifPresent(backoff -> {
                    pass.draft.failovers = backoff;
                    Elections.begin(pass, Reason.FAILOVER.because(why), target, shunned);
                });
    }
}
