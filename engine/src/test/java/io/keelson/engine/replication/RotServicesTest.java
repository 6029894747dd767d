package io.keelson.engine.replication;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.fake.Scheduler;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RotServicesTest {
    private static final long STRETCH = 4 << 20;
    private static final long TOOK_NANOS = 20_000_000;

    private final Scheduler scheduler = new Scheduler(1);
    private final RotServices rot =
            new RotServices(new FakeLoop(scheduler, Latency.upTo(Duration.ofMillis(1))), _ -> {});

    @Test
    void allScrubsOfANodeShareOneRate() {
        IntStream.range(0, 100).forEach(_ -> rot.pace(false, () -> false, read -> read.accept(STRETCH)));

        scheduler.runFor(Duration.ofMillis(1990));

        assertThat(rot.scrubbedBytes()).isEqualTo(2L * (32 << 20));
    }

    @Test
    void aStoreThatNeverAnswersHoldsUpNoOther() {
        rot.pace(true, () -> false, _ -> {});
        rot.pace(true, () -> false, read -> read.accept(STRETCH));

        scheduler.runFor(Duration.ofSeconds(6));

        assertThat(rot.scrubbedBytes()).isEqualTo(STRETCH);
    }

    @Test
    void aRequestedScrubRestsOnlyForClients() {
        assertThat(RotServices.rest(STRETCH, TOOK_NANOS, true, false)).isZero();
        assertThat(RotServices.rest(STRETCH, TOOK_NANOS, true, true)).isEqualTo(Duration.ofNanos(9 * TOOK_NANOS));
    }
}
