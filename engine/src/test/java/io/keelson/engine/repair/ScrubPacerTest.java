package io.keelson.engine.repair;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.fake.Scheduler;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ScrubPacerTest {
    private static final long STRETCH = 4 << 20;
    private static final long TOOK_NANOS = 20_000_000;

    private final Scheduler scheduler = new Scheduler(1);
    private final ScrubPacer pacer = new ScrubPacer(new FakeLoop(scheduler, Latency.upTo(Duration.ofMillis(1))));

    @Test
    void allScrubsOfANodeShareOneRate() {
        IntStream.range(0, 100).forEach(_ -> pacer.pace(false, () -> false, read -> read.accept(STRETCH)));

        scheduler.runFor(Duration.ofMillis(1990));

        assertThat(pacer.scrubbedBytes()).isEqualTo(2L * (32 << 20));
    }

    @Test
    void aStoreThatNeverAnswersHoldsUpNoOther() {
        pacer.pace(true, () -> false, _ -> {});
        pacer.pace(true, () -> false, read -> read.accept(STRETCH));

        scheduler.runFor(Duration.ofSeconds(6));

        assertThat(pacer.scrubbedBytes()).isEqualTo(STRETCH);
    }

    @Test
    void aRequestedScrubRestsOnlyForClients() {
        assertThat(ScrubPacer.rest(STRETCH, TOOK_NANOS, true, false)).isZero();
        assertThat(ScrubPacer.rest(STRETCH, TOOK_NANOS, true, true)).isEqualTo(Duration.ofNanos(9 * TOOK_NANOS));
    }
}
