package io.keelson.operator.volume;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.operator.ManualClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ApiWriteThrottleTest {
    private final List<String> woken = new ArrayList<>();
    private final ManualClock clock = new ManualClock();
    private final ApiWriteThrottle throttle = new ApiWriteThrottle(clock, woken::add);

    @Test
    void aFewVolumesWaitForNothing() {
        step(ApiWriteThrottle.BURST - 2);

        assertThat(throttle.admits("new")).isTrue();
        assertThat(throttle.postpones("new")).isFalse();

        pass(ApiWriteThrottle.STALLED.plusSeconds(1));
        assertThat(clock.timers()).as("timers, once nothing is under way").isZero();
    }

    @Test
    void newVolumesStartInOrderAsOthersComeToRest() {
        step(ApiWriteThrottle.BURST);
        assertThat(throttle.admits("first")).isFalse();
        assertThat(throttle.admits("second")).isFalse();

        throttle.finished("busy-0");

        assertThat(woken).containsExactly("first");
        assertThat(throttle.admits("third")).isFalse();
        assertThat(throttle.admits("first")).isTrue();
    }

    @Test
    void stalledVolumesHoldNobodyUp() {
        step(ApiWriteThrottle.BURST);
        assertThat(throttle.admits("new")).isFalse();
        assertThat(throttle.postpones("degraded")).isTrue();

        pass(ApiWriteThrottle.STALLED.plusSeconds(1));

        assertThat(woken).containsExactly("new", "degraded");
        assertThat(throttle.postpones("degraded")).isFalse();
    }

    @Test
    void anEndlessBurstDelaysADescriptionOnlySoLong() {
        step(ApiWriteThrottle.BURST);
        for (int second = 0; second < ApiWriteThrottle.LONGEST_WAIT.toSeconds(); second++) {
            assertThat(throttle.postpones("degraded")).isTrue();
            assertThat(woken).isEmpty();
            step(ApiWriteThrottle.BURST);
            pass(Duration.ofSeconds(1));
        }

        assertThat(woken).containsExactly("degraded");
        assertThat(throttle.postpones("degraded")).isFalse();
    }

    private void step(int volumes) {
        IntStream.range(0, volumes).forEach(index -> throttle.stepped("busy-" + index));
    }

    private void pass(Duration time) {
        clock.advance(time);
    }
}
