package io.keelson.operator;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RushTest {
    private final List<String> woken = new ArrayList<>();
    private Instant now = Instant.EPOCH;
    private final Rush rush = new Rush(() -> now, woken::add);

    @Test
    void aFewVolumesWaitForNothing() {
        step(Rush.CROWD - 2);

        assertThat(rush.admits("new")).isTrue();
        assertThat(rush.postpones("new")).isFalse();
    }

    @Test
    void newVolumesStartInOrderAsOthersComeToRest() {
        step(Rush.CROWD);
        assertThat(rush.admits("first")).isFalse();
        assertThat(rush.admits("second")).isFalse();

        rush.rested("busy-0");

        assertThat(woken).containsExactly("first");
        assertThat(rush.admits("third")).isFalse();
        assertThat(rush.admits("first")).isTrue();
    }

    @Test
    void stalledVolumesHoldNobodyUp() {
        step(Rush.CROWD);
        assertThat(rush.admits("new")).isFalse();
        assertThat(rush.postpones("degraded")).isTrue();

        pass(Rush.STALLED.plusSeconds(1));

        assertThat(woken).containsExactly("new", "degraded");
        assertThat(rush.postpones("degraded")).isFalse();
    }

    @Test
    void anEndlessRushDelaysADescriptionOnlySoLong() {
        step(Rush.CROWD);
        for (int second = 0; second < Rush.LONGEST_WAIT.toSeconds(); second++) {
            assertThat(rush.postpones("degraded")).isTrue();
            assertThat(woken).isEmpty();
            step(Rush.CROWD);
            pass(Duration.ofSeconds(1));
        }

        assertThat(woken).containsExactly("degraded");
        assertThat(rush.postpones("degraded")).isFalse();
    }

    private void step(int volumes) {
        IntStream.range(0, volumes).forEach(index -> rush.stepped("busy-" + index));
    }

    private void pass(Duration time) {
        now = now.plus(time);
        rush.tick();
    }
}
