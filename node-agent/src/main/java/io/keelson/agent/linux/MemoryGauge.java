package io.keelson.agent.linux;

import io.netty.util.internal.PlatformDependent;

/// Says whether the buffers in use have passed the mark at which volumes give up their windows.
final class MemoryGauge {
    /// A quarter of the JVM's cap. The rest is for a last frame or two of each volume, and for the pool's rounding.
    static final long SHORT_BYTES = PlatformDependent.maxDirectMemory() / 4;

    /// Asking the pool takes its lock, which is too dear for every request.
    private static final long SAMPLE_NANOS = 5_000_000;

    private final long markBytes;
    private long nextSampleNanos = System.nanoTime();
    private boolean isShort;

    MemoryGauge(long markBytes) {
        this.markBytes = markBytes;
    }

    boolean isShort(long nowNanos) {
        if (nowNanos - nextSampleNanos >= 0) {
            nextSampleNanos = nowNanos + SAMPLE_NANOS;
            isShort = Buffers.POOL.pinnedDirectMemory() > markBytes;
        }
        return isShort;
    }
}
