package io.keelson.engine.host;

import io.netty.buffer.ByteBufAllocator;
import java.io.IOException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/// The one thread that owns the data path. Every method is called on it, and every callback runs on it, never
/// before the call that asked for it has returned.
public interface Loop {
    long nowNanos();

    /// The same clock, as it stood earlier in this turn of the loop. Many requests thus share one reading.
    default long turnNanos() {
        return nowNanos();
    }

    /// The time of day, since 1970. It may jump, so it is only ever recorded.
    long nowMillis();

    /// Runs `task` after the input that is already waiting has been handled, in the order of the calls. This is how
    /// work is batched.
    void soon(Runnable task);

    Timer after(Duration delay, Runnable task);

    /// Runs `work` on a thread that may block. Pieces of work run at the same time, and end in any order.
    <T> void offload(DiskWork<T> work, Consumer<T> done, Consumer<IOException> failed);

    /// Gives direct buffers. It may be used from offloaded work too.
    ByteBufAllocator allocator();

    /// Whether so many buffers are in use that no volume should build up a backlog.
    boolean isShortOfMemory();

    /// Unpredictable, except in the simulator.
    RandomGenerator random();

    /// An ID that no other run or store has.
    default String randomId() {
        return HexFormat.of().toHexDigits(random().nextLong());
    }

    interface Timer {
        void cancel();
    }

    interface DiskWork<T> {
        T run() throws IOException;
    }
}
