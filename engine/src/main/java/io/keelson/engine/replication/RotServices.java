package io.keelson.engine.replication;

import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Turns;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/// What a node's replicas share to deal with rot: where findings go, and one pace for all the scrubs that read its
/// disks.
public final class RotServices {
    private static final long BACKGROUND_BYTES_PER_SECOND = 32 << 20;
    /// While clients are active, a scrub rests this many times as long as each of its reads took.
    private static final int REST_FACTOR = 9;
    private static final Duration MAX_REST = Duration.ofSeconds(1);
    /// A store that has stopped never answers, and one on a hung disk must not hold up the others.
    private static final Duration MAX_TURN = Duration.ofSeconds(5);

    private final Loop loop;
    private final Consumer<RotFinding> onFinding;
    private final Turns turns = new Turns();
    private final Map<RotFinding.Kind, Long> totals = new ConcurrentHashMap<>();
    private final LongAdder scrubbedBytes = new LongAdder();

    public RotServices(Loop loop, Consumer<RotFinding> onFinding) {
        this.loop = loop;
        this.onFinding = onFinding;
    }

    /// Readable from any thread.
    public long total(RotFinding.Kind kind) {
        return totals.getOrDefault(kind, 0L);
    }

    /// Readable from any thread.
    public long scrubbedBytes() {
        return scrubbedBytes.sum();
    }

    void report(RotFinding finding) {
        if (finding.count() > 0) {
            totals.merge(finding.kind(), (long) finding.count(), Long::sum);
            onFinding.accept(finding);
        }
    }

    /// Runs `read` in its turn. It tells its argument how many bytes it has read.
    void pace(boolean requested, BooleanSupplier busy, Consumer<LongConsumer> read) {
        turns.add(() -> {
            long startNanos = loop.nowNanos();
            var overdue = new Alarm(loop, turns::next);
            overdue.set(MAX_TURN);
            read.accept(bytes -> {
                scrubbedBytes.add(bytes);
                if (overdue.isSet()) {
                    overdue.cancel();
                    loop.after(rest(bytes, loop.nowNanos() - startNanos, requested, busy.getAsBoolean()), turns::next);
                }
            });
        });
    }

    static Duration rest(long bytes, long tookNanos, boolean requested, boolean busy) {
        long forRate = requested
                ? 0
                : Duration.ofSeconds(bytes)
                        .dividedBy(BACKGROUND_BYTES_PER_SECOND)
                        .toNanos();
        // Even with no client in sight, a disk that is slow to answer has other work.
        long forOthers = busy ? REST_FACTOR * tookNanos : requested ? 0 : tookNanos;
        return Duration.ofNanos(Math.min(Math.max(forRate, forOthers), MAX_REST.toNanos()));
    }
}
