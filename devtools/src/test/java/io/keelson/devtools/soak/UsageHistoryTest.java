package io.keelson.devtools.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

class UsageHistoryTest {
    @Test
    void aSteadyLeakIsGrowth() {
        assertThat(withDescriptors(minute -> 100 + 2 * minute).growths())
                .containsExactly("node grew from 122 to 152 descriptors");
    }

    @Test
    void warmingUpAndASpikeAreNot() {
        assertThat(withDescriptors(minute -> minute == 29 ? 900 : 50 * Math.min(minute, 5))
                        .growths())
                .isEmpty();
    }

    private static UsageHistory withDescriptors(IntUnaryOperator atMinute) {
        var history = new UsageHistory("node");
        for (int minute = 0; minute < 30; minute++) {
            history.add(new UsageHistory.Sample(Duration.ofMinutes(minute), 200, 20, atMinute.applyAsInt(minute), 30));
        }
        return history;
    }
}
