package io.keelson.agent.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.PeerState;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.ReplicaReport.Leadership;
import io.keelson.authority.StoreState;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class TransitionsTest {
    private static final long EPOCH = 5;
    private Instant now = Instant.EPOCH;
    private final Transitions transitions = new Transitions(() -> now, _ -> EPOCH);

    @Test
    void aPromiseAndAFailureGoOutAtOnce() {
        assertThat(transitions.delay(report(StoreState.READY, EPOCH - 1, null), Optional.empty()))
                .isPresent();
        assertThat(transitions.delay(report(StoreState.READY, EPOCH, null), Optional.empty()))
                .isEmpty();
        assertThat(transitions.delay(report(StoreState.FAILED, 0, null), Optional.empty()))
                .isEmpty();
    }

    @Test
    void aStoreThatStaysOpeningIsReportedAfterAll() {
        ReplicaReport opening = report(StoreState.OPENING, 0, null);
        assertThat(transitions.delay(opening, Optional.empty())).contains(Transitions.MAX_DELAY);

        now = now.plus(Transitions.MAX_DELAY);

        assertThat(transitions.delay(opening, Optional.empty())).isEmpty();
    }

    @Test
    void onlyANewPrimaryIsGivenTimeToReachItsPeers() {
        ReplicaReport alone = leading(PeerState.UNREACHABLE);
        ReplicaReport whole = leading(PeerState.IN_SYNC);

        assertThat(transitions.delay(alone, Optional.empty())).isPresent();
        assertThat(transitions.delay(whole, Optional.empty())).isEmpty();
        assertThat(transitions.delay(alone, Optional.of(whole))).isEmpty();
    }

    private static ReplicaReport leading(PeerState peer) {
        return report(StoreState.READY, EPOCH, new Leadership(EPOCH, true, Map.of("peer", peer), null, null));
    }

    private static ReplicaReport report(StoreState state, long promised, @Nullable Leadership leadership) {
        return new ReplicaReport(
                "id", "replica", "run", state, "", null, promised, 0, null, false, 0, 0, 0, false, leadership);
    }
}
