package io.keelson.agent.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.keelson.agent.nbd.NbdTarget;
import io.keelson.agent.transport.FramingTarget;
import io.keelson.engine.fuzz.Target;
import io.keelson.engine.store.DamagedStoreTarget;
import io.keelson.engine.store.ForgedStoreTarget;
import io.keelson.engine.wire.FrameTarget;
import java.lang.management.ManagementFactory;
import java.util.Locale;

/// All that is fuzzed.
enum Parser {
    NBD,
    FRAMES,
    FRAMING,
    DAMAGE,
    FORGERY;

    /// Far above what any valid input takes, and far below what a length that was believed would.
    private static final long MAX_ALLOCATED_BYTES = 256 << 20;

    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    Target open() {
        return switch (this) {
            case NBD -> new NbdTarget();
            case FRAMES -> new FrameTarget();
            case FRAMING -> new FramingTarget();
            case DAMAGE -> new DamagedStoreTarget();
            case FORGERY -> new ForgedStoreTarget();
        };
    }

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    /// The first run of an input may load classes, which takes memory too.
    static void checkWithinMemory(Target target, byte[] input) throws Exception {
        if (allocatedBy(target, input) >= MAX_ALLOCATED_BYTES) {
            assertThat(allocatedBy(target, input)).as("bytes allocated").isLessThan(MAX_ALLOCATED_BYTES);
        }
    }

    private static long allocatedBy(Target target, byte[] input) throws Exception {
        long before = THREADS.getCurrentThreadAllocatedBytes();
        target.check(input);
        return THREADS.getCurrentThreadAllocatedBytes() - before;
    }
}
