package io.keelson.operator.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.operator.Samples;
import io.keelson.operator.node.Liveness.HeartbeatMonitor;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HeartbeatMonitorTest {
    private final HeartbeatMonitor monitor = new HeartbeatMonitor();

    /// Looks once a second, while `live` beats and `dead` does not.
    private Map<String, Instant> watch(int fromSecond, int toSecond) {
        Map<String, Instant> silent = Map.of();
        for (int second = fromSecond; second <= toSecond; second++) {
            silent = monitor.observe(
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
