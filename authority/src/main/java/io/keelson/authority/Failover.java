package io.keelson.authority;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Authority.Member;
import java.util.List;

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
        if (report != null && report.state() != StoreState.READY) {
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
        if (complaints.callForElection()) {
            pass.attempt(draft.failovers, pass.settings.firstBackoff(), pass.settings.longestBackoff())
                    .ifPresent(backoff -> {
                        draft.failovers = backoff;
                        Elections.begin(
                                pass,
                                Reason.FAILOVER.because(subject + " is out of reach"),
                                null,
                                complaints.suspects());
                    });
        }
    }
}
