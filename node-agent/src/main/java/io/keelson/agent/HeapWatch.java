package io.keelson.agent;

import io.keelson.engine.host.Loop;
import java.time.Duration;
import java.util.function.LongSupplier;

/// Keeps the heap near what is live. Its maximum must hold the chunk maps of the largest node, and the serial
/// collector leaves old garbage alone until the maximum is reached.
final class HeapWatch {
    static final long ALLOWANCE_BYTES = 80 << 20;
    static final Duration PERIOD = Duration.ofSeconds(10);

    private final Loop loop;
    private final LongSupplier usedBytes;
    private final Runnable collect;
    private long liveBytes;

    HeapWatch(Loop loop, LongSupplier usedBytes, Runnable collect) {
        this.loop = loop;
        this.usedBytes = usedBytes;
        this.collect = collect;
    }

    static HeapWatch ofThisProcess(Loop loop) {
        Runtime runtime = Runtime.getRuntime();
        return new HeapWatch(loop, () -> runtime.totalMemory() - runtime.freeMemory(), runtime::gc);
    }

    void check() {
        if (usedBytes.getAsLong() > liveBytes + liveBytes / 2 + ALLOWANCE_BYTES) {
            collect.run();
            liveBytes = usedBytes.getAsLong();
        }
        loop.after(PERIOD, this::check);
    }
}
