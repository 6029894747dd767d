package io.keelson.agent;

import static io.keelson.agent.HeapWatch.ALLOWANCE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.fake.Scheduler;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class HeapWatchTest {
    private final Scheduler scheduler = new Scheduler(1);
    private long liveBytes;
    private long garbageBytes;
    private int collections;

    @Test
    void garbageIsCollectedAndALargeLiveHeapOnlyOnce() {
        var loop = new FakeLoop(scheduler, Latency.upTo(Duration.ofMillis(1)));
        new HeapWatch(loop, () -> liveBytes + garbageBytes, this::collect).check();

        assertThat(collectionsWith(0, ALLOWANCE_BYTES)).isZero();
        assertThat(collectionsWith(0, 2 * ALLOWANCE_BYTES)).isOne();
        assertThat(collectionsWith(10 * ALLOWANCE_BYTES, 0)).isOne();
        assertThat(collectionsWith(10 * ALLOWANCE_BYTES, 2 * ALLOWANCE_BYTES)).isZero();
    }

    private int collectionsWith(long live, long garbage) {
        liveBytes = live;
        garbageBytes = garbage;
        collections = 0;
        scheduler.runFor(HeapWatch.PERIOD.multipliedBy(5));
        return collections;
    }

    private void collect() {
        garbageBytes = 0;
        collections++;
    }
}
