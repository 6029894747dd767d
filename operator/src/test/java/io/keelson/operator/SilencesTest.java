package io.keelson.operator;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SilencesTest {
    private final Silences silences = new Silences();

    /// Looks once a second, while `live` beats and `dead` does not.
    private Map<String, Instant> watch(int fromSecond, int toSecond) {
        Map<String, Instant> silent = Map.of();
        for (int second = fromSecond; second <= toSecond; second++) {
            silent = silences.observe(
                    Map.of("live", "beat " + second, "dead", "beat 0"), Samples.NOW.plusSeconds(second));
        }
        return silent;
    }

    @Test
    void aNodeIsSilentAfterTheTimeoutAndSinceItsLastBeat() {
        assertThat(watch(0, 9)).isEmpty();
        assertThat(watch(10, 10)).isEqualTo(Map.of("dead", Samples.NOW));
    }

    @Test
    void timeWithoutTheApiServerDoesNotCount() {
        watch(0, 5);
        assertThat(watch(600, 609)).isEmpty();
        assertThat(watch(610, 610)).isEqualTo(Map.of("dead", Samples.NOW.plusSeconds(600)));
    }
}
