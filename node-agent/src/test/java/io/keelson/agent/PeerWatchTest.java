package io.keelson.agent;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.fake.Scheduler;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PeerWatchTest {
    @Test
    void onlyAPeerThatStaysAwayIsReported() {
        var looks = new ArrayDeque<>(Collections.nCopies(3, Set.of("dead", "flapping")));
        looks.addAll(List.of(Set.of("dead"), Set.of("dead", "flapping"), Set.of()));
        var reports = new ArrayList<List<String>>();
        var scheduler = new Scheduler(1);
        var loop = new FakeLoop(scheduler, Latency.upTo(Duration.ofMillis(1)));

        loop.soon(new PeerWatch(loop, looks::remove, reports::add)::check);
        scheduler.runUntil(Duration.ofMinutes(1), looks::isEmpty);

        assertThat(reports).containsExactly(List.of("dead"), List.of());
    }
}
