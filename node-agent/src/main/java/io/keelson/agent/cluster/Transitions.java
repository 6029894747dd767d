package io.keelson.agent.cluster;

import io.keelson.authority.PeerState;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.StoreState;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToLongFunction;

/// Holds back, for a moment, a report that the next one is about to replace. No election waits for such a report, and
/// they would be a third of all writes to the API server.
final class Transitions {
    static final Duration MAX_DELAY = Duration.ofMillis(400);

    private final InstantSource clock;
    private final ToLongFunction<String> epochs;
    private final Map<String, Instant> heldSince = new ConcurrentHashMap<>();

    /// @param epochs gives the latest known epoch for a volume's ID
    Transitions(InstantSource clock, ToLongFunction<String> epochs) {
        this.clock = clock;
        this.epochs = epochs;
    }

    /// How much longer to wait before publishing; empty to publish now.
    Optional<Duration> delay(ReplicaReport report, Optional<ReplicaReport> published) {
        Instant now = clock.instant();
        Instant since = heldSince.computeIfAbsent(report.replica(), _ -> now);
        if (isTransient(report, published) && now.isBefore(since.plus(MAX_DELAY))) {
            return Optional.of(Duration.between(now, since.plus(MAX_DELAY)));
        }
        heldSince.remove(report.replica());
        return Optional.empty();
    }

    private boolean isTransient(ReplicaReport report, Optional<ReplicaReport> published) {
        ReplicaReport.Leadership leadership = report.leadership();
        if (leadership == null) {
            return report.state() == StoreState.OPENING
                    || (report.state() == StoreState.READY
                            && report.promisedEpoch() < epochs.applyAsLong(report.volumeId()));
        }
        boolean announced = published
                .map(ReplicaReport::leadership)
                .filter(earlier -> earlier.epoch() == leadership.epoch())
                .isPresent();
        return !announced
                && leadership.proposal() == null
                && (!leadership.serving() || leadership.peers().containsValue(PeerState.UNREACHABLE));
    }
}
