package io.keelson.devtools.bench.measure;

import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.Usage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;

/// Samples how busy the processors are. The whole machine counts, since much of each system's work is done in its
/// client or by the kernel's own threads.
final class MachineLoad implements AutoCloseable {
    private static final Duration PERIOD = Duration.ofMillis(100);
    /// The columns of `/proc/stat` that are work: user, nice, system, irq and softirq.
    private static final List<Integer> BUSY = List.of(1, 2, 3, 6, 7);

    private record Sample(long nanos, double busySeconds) {}

    private final Deque<Sample> samples = new ConcurrentLinkedDeque<>(List.of(sample()));
    private volatile boolean closed;

    MachineLoad() {
        Thread.ofPlatform().daemon().start(() -> {
            while (!closed) {
                Await.pause(PERIOD);
                samples.add(sample());
            }
        });
    }

    /// The cores that were busy in the period that has just ended. Its last tenth is left out: fio was closing then.
    double coresInLast(Duration period) {
        Sample now = sample();
        Sample first = latestBefore(now.nanos() - period.toNanos());
        Sample last = latestBefore(now.nanos() - period.toNanos() / 10);
        Sample end = last.equals(first) ? now : last;
        return (end.busySeconds() - first.busySeconds()) * 1e9 / (end.nanos() - first.nanos());
    }

    @Override
    public void close() {
        closed = true;
    }

    private Sample latestBefore(long nanos) {
        return samples.reversed().stream()
                .filter(sample -> sample.nanos() - nanos <= 0)
                .findFirst()
                .orElse(samples.getFirst());
    }

    private static Sample sample() {
        String[] columns = Folders.read(Path.of("/proc/stat")).orElseThrow().split("\\s+", 10);
        long ticks = BUSY.stream()
                .mapToLong(column -> Long.parseLong(columns[column]))
                .sum();
        return new Sample(System.nanoTime(), ticks / Usage.TICKS_PER_SECOND);
    }
}
