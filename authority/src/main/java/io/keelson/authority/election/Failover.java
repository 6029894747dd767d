package io.keelson.authority.election;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Quorums;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.StoreState;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.Decision.Wait;
import io.keelson.authority.step.VolumeState;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Ends an epoch whose primary has restarted, resigned or been cut off (A3, A8).
public record Failover(VolumeState volume, Member primary) {
    public static Decision decide(VolumeState volume) {
        return volume.primary()
                .map(primary -> new Failover(volume, primary).decide())
                .orElseGet(Decision::none);
    }

    private Decision decide() {
        String subject = "the primary " + primary.describe();
        List<String> deposed = List.of(primary.replica());
        ReplicaReport report = volume.report(primary).orElse(null);
        if (report != null && report.state() != StoreState.READY && !isFromBeforeItOpened(report)) {
            // Another incarnation's report may be an old one, which a watch that lags shows for each new primary.
            String why = subject + " has no open store";
            return volume.isOfNamedIncarnation(report)
                    ? Elections.begin(volume, Reason.FAILOVER.because(why), null, deposed)
                    : elect(why, null, deposed);
        }
        // The primary promised this epoch before it was named, so a report of an older one is only stale.
        if (report != null && report.promisedEpoch() == volume.epoch() && !volume.isOfNamedIncarnation(report)) {
            return Elections.begin(volume, Reason.NEW_EPOCH.because(subject + " restarted"));
        }
        var detector = new FailureDetector(volume, primary);
        var reach = new Reachability(volume);
        Optional<Member> better = detector.stalled() ? reach.betterThan(primary) : Optional.empty();
        if (better.isPresent()) {
            String why = subject + " is cut off from nodes that " + better.get().describe() + " reaches";
            return elect(why, better.get().replica(), deposed);
        }
        return detector.callForElection() && !detector.returnedByPrimary(reach)
                ? timeToGoOnWithFewer().then(() -> elect(subject + " is out of reach", null, detector.suspects()))
                : Decision.none();
    }

    /// An operator whose watch lags would otherwise depose each primary that another names.
    private boolean isFromBeforeItOpened(ReplicaReport report) {
        return report.state() == StoreState.OPENING && report.detail().isEmpty() && volume.isOfNamedIncarnation(report);
    }

    /// A primary beside the attachment that needs no majority gets a moment to propose the others out. Once deposed,
    /// it would fall behind them, and nobody could serve the attachment.
    private Wait timeToGoOnWithFewer() {
        int majority = Quorums.majority(volume.voters().size());
        boolean shunning = !volume.election().shunned().isEmpty();
        boolean may = volume.isAttachedTo(primary.node()) && volume.minReplicas() < majority && shunning;
        return may ? volume.sinceElection(Elections.HANDOVER_WAIT) : new Wait(0);
    }

    private Decision elect(String why, @Nullable String target, List<String> shunned) {
        Decision election = Elections.begin(volume, Reason.FAILOVER.because(why), target, shunned);
        return volume.afterBackoff(
                volume.memory().failovers(),
                Elections.FIRST_BACKOFF,
                Elections.LONGEST_BACKOFF,
                backoff -> new Decision.CountFailover(backoff).and(election));
    }
}
