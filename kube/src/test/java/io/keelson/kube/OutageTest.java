package io.keelson.kube;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class OutageTest {
    private static final String BEGAN = "Cannot send, and will keep trying: refused";
    private static final String ENDED = "Can send again";

    private final List<String> lines = new ArrayList<>();
    private long seconds;
    private final Outage outage = new Outage("send", () -> TimeUnit.SECONDS.toNanos(seconds), lines::add, lines::add);

    @Test
    void aTaskThatFailsEveryOtherTimeIsNotLoggedEachTime() {
        for (; seconds < 100; seconds += 2) {
            outage.failed(new IOException("refused"));
            outage.succeeded();
        }
        assertThat(lines).containsExactly(BEGAN, ENDED, BEGAN);

        seconds += 10;
        outage.succeeded();
        assertThat(lines).containsExactly(BEGAN, ENDED, BEGAN, ENDED);
    }
}
