package io.keelson.engine.store.read;

import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.ExtentFiles;
import java.util.ArrayList;
import java.util.List;

/// Hands the reads that missed the page cache to a thread, several at a time. The miss has already started each one's
/// disk read, so they still wait side by side, and share one hand-off.
public final class ColdReads {
    private static final int MAX_READS = 16;
    private static final int MAX_BYTES = 256 << 10;

    private final StoreWork work;
    private final ReadAhead readAhead;
    private List<BlockRead> waiting = new ArrayList<>();
    private int bytes;

    public ColdReads(StoreWork work, ExtentFiles files) {
        this.work = work;
        this.readAhead = new ReadAhead(work, files);
    }

    public void add(BlockRead read) {
        if (waiting.isEmpty()) {
            work.loop().soon(this::start);
        }
        read.soleSlot().ifPresent(readAhead::noteMiss);
        waiting.add(read);
        bytes += read.bytes();
        if (waiting.size() >= MAX_READS || bytes >= MAX_BYTES) {
            start();
        }
    }

    private void start() {
        if (waiting.isEmpty()) {
            return;
        }
        List<BlockRead> reads = waiting;
        waiting = new ArrayList<>();
        bytes = 0;
        work.compute(
                () -> {
                    for (BlockRead read : reads) {
                        read.readStored();
                    }
                    return reads;
                },
                _ -> reads.forEach(BlockRead::answer),
                () -> reads.forEach(BlockRead::release));
    }
}
