package io.keelson.engine.store.disk;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.simulation.fake.FakeDisk;
import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.fake.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DiskSchedulerTest {
    private final Scheduler scheduler = new Scheduler(1);
    private final FakeLoop process = new FakeLoop(scheduler, Latency.upTo(Duration.ofMillis(1)));
    private final List<Integer> done = new ArrayList<>();
    private final DiskScheduler disk = new DiskScheduler(process, new FakeDisk(scheduler).mount(process), () -> {});

    @Test
    void aDiskThatHangsUnderHundredsOfStoresHoldsFewThreadsAndLosesNoWork() {
        process.hangDisk(Duration.ofSeconds(30));
        IntStream.range(0, 500).forEach(this::offload);

        scheduler.runFor(Duration.ofSeconds(11));
        assertThat(disk.isHung()).isTrue();
        assertThat(process.pendingWork()).isEqualTo(DiskScheduler.MAX_THREADS + 1);

        scheduler.runFor(Duration.ofSeconds(30));
        assertThat(disk.isHung()).isFalse();
        assertThat(done).hasSize(500);
        assertThat(scheduler.idle()).isTrue();
    }

    @Test
    void workThatIsOnlyLongIsNoHang() {
        process.hangDisk(Duration.ofSeconds(30));
        offload(1);
        process.hangDisk(Duration.ZERO);

        assertThat(scheduler.runUntil(Duration.ofMinutes(1), disk::isHung)).isFalse();
        assertThat(done).containsExactly(1);
    }

    private void offload(int number) {
        disk.offload(() -> number, done::add, _ -> {});
    }
}
