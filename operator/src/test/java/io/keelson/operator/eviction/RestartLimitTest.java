package io.keelson.operator.eviction;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.operator.eviction.DeadDevices.RestartLimit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class RestartLimitTest {
    @Test
    void aVolumeThatKeepsFailingWaitsAndHoldsBackNoOther() {
        var now = new AtomicLong();
        var limit = new RestartLimit(now::get);
        for (int restart = 0; restart < RestartLimit.RESTARTS; restart++) {
            assertThat(limit.allows("bad")).isTrue();
            limit.count("bad");
        }

        now.addAndGet(RestartLimit.WINDOW.toNanos() - 1);
        assertThat(limit.allows("bad")).isFalse();
        assertThat(limit.allows("other")).isTrue();
        now.incrementAndGet();
        assertThat(limit.allows("bad")).isTrue();
    }
}
