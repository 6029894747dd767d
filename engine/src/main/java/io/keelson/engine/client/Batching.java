package io.keelson.engine.client;

import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Loop;
import io.keelson.engine.log.ReplicatedLog;
import io.keelson.engine.wire.Operation;
import java.time.Duration;

/// Decides when the writes that a primary holds go into its log. A batch costs every replica a frame, a sync and
/// several wake-ups whatever its size, so small writes wait for the batch in flight to commit.
final class Batching {
    private static final int MAX_HELD_BYTES = 256 << 10;
    private static final int MIN_GATHERED_WRITES = 10;
    private static final long GATHER_NANOS_PER_WRITE = 15_000;
    private static final long MAX_GATHER_NANOS = 500_000;

    private final ReplicatedLog log;
    private final Alarm gathering;
    private int heldWrites;
    private long heldBytes;
    private int expectedWrites;

    /// @param waited hears that the time to wait for more writes is up
    Batching(ReplicatedLog log, Loop loop, Runnable waited) {
        this.log = log;
        this.gathering = new Alarm(loop, waited);
    }

    void held(Operation.Writing write) {
        heldWrites++;
        heldBytes += write.weight();
        if (heldWrites >= expectedWrites || heldBytes >= MAX_HELD_BYTES) {
            gathering.cancel();
        }
    }

    void released(Operation.Writing write) {
        heldWrites--;
        heldBytes -= write.weight();
    }

    /// A client with a deep queue answers each acknowledgement with a new write. Waiting a moment for those makes one
    /// batch of its whole queue, where there would be two halves that take turns.
    void acknowledged(int writes) {
        if (writes >= MIN_GATHERED_WRITES && heldBytes < MAX_HELD_BYTES && log.isAllCommitted()) {
            expectedWrites = heldWrites + writes;
            gathering.set(Duration.ofNanos(Math.min(writes * GATHER_NANOS_PER_WRITE, MAX_GATHER_NANOS)));
        }
    }

    boolean mayAppend() {
        return !gathering.isSet() && (log.isBatchOpen() || heldBytes >= MAX_HELD_BYTES);
    }

    void stop() {
        gathering.cancel();
    }
}
