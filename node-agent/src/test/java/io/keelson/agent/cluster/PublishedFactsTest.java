package io.keelson.agent.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.crds.Session;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.wire.Contract;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class PublishedFactsTest {
    private static Session.Status after(long seconds, SessionReport.Phase phase, long sentMebibytes) {
        var report = new SessionReport(
                "id",
                "a",
                1,
                1,
                Contract.Kind.REBUILD,
                SessionReport.BaseKind.DELTA,
                0,
                0,
                Duration.ofSeconds(30),
                phase,
                0,
                0,
                sentMebibytes << 20,
                1000L << 20,
                0,
                "");
        return new SessionProgress(report, 0, Duration.ofSeconds(seconds).toNanos()).status();
    }

    @Test
    void aSessionShowsItsPercentRateAndTimeLeft() {
        assertThat(after(25, SessionReport.Phase.RUNNING, 250))
                .extracting(Session.Status::percent, Session.Status::rate, Session.Status::timeLeft)
                .containsExactly(25, "10Mi/s", "1m15s");
        assertThat(after(0, SessionReport.Phase.ACCEPTED, 0).rate()).isNull();
    }

    @Test
    void onlyACompletedSessionIsAtAHundredPercent() {
        assertThat(after(1, SessionReport.Phase.RUNNING, 1000).percent()).isEqualTo(99);
        assertThat(after(1, SessionReport.Phase.COMPLETED, 900).percent()).isEqualTo(100);
    }
}
