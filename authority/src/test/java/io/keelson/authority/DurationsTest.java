package io.keelson.authority;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class DurationsTest {
    @Test
    void areReadAsPeopleWriteThem() {
        assertThat(List.of("90s", " 1M30S\r\n", "1.5m", ".025h", "90000ms"))
                .allSatisfy(text -> assertThat(Durations.parse(text)).contains(Duration.ofSeconds(90)));
        assertThat(Durations.parse("0d")).contains(Duration.ZERO);
    }

    @Test
    void areRefusedWithoutAUnitOrPastTheLimits() {
        assertThat(List.of("", "90", "s", "-1s", "1.s", "1w", "9".repeat(13) + "s", "1s".repeat(100_000)))
                .allSatisfy(text -> assertThat(Durations.parse(text)).isEmpty());
    }
}
