package io.keelson.engine.repair;

import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Turns;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/// One pace for all the scrubs that read a node's disks.
public final class ScrubPacer {
    private static final long BACKGROUND_BYTES_PER_SECOND = 32 << 20;
    /// While clients are active, a scrub rests this many times as long as each of its reads took.
    private static final int REST_FACTOR = 9;
    private static final Duration MAX_REST = Duration.ofSeconds(1);
    /// A store that has stopped never answers, and one on a hung disk must not hold up the others.
    private static final Duration MAX_TURN = Duration.ofSeconds(5);

    private final Loop loop;
    private final Turns turns = new Turns();
    private final LongAdder scrubbedBytes = new LongAdder();

    public ScrubPacer(Loop loop) {
        this.loop = loop;
    }

    /// Readable from any thread.
    public long scrubbedBytes() {
        return scrubbedBytes.sum();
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
        Duration atRate = Duration.ofSeconds(bytes).dividedBy(BACKGROUND_BYTES_PER_SECOND);
        long forRate = requested ? 0 : atRate.toNanos();
        // Even with no client in sight, a disk that is slow to answer has other work.
        long forOthers = busy ? REST_FACTOR * tookNanos : requested ? 0 : tookNanos;
        return Duration.ofNanos(Math.min(Math.max(forRate, forOthers), MAX_REST.toNanos()));
    }
}
