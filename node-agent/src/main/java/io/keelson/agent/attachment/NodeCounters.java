package io.keelson.agent.attachment;

import java.util.concurrent.atomic.LongAdder;

/// What the clients of this node have asked for so far. Readable from any thread.
public final class NodeCounters {
    private final LongAdder reads = new LongAdder();
    private final LongAdder writes = new LongAdder();
    private final LongAdder readBytes = new LongAdder();
    private final LongAdder writtenBytes = new LongAdder();

    public long reads() {
        return reads.sum();
    }

    public long writes() {
        return writes.sum();
    }

    public long readBytes() {
        return readBytes.sum();
    }

    public long writtenBytes() {
        return writtenBytes.sum();
    }

    void countRead(int bytes) {
        reads.increment();
        readBytes.add(bytes);
    }

    void countWrite(int bytes) {
        writes.increment();
        writtenBytes.add(bytes);
    }
}
