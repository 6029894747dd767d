package io.keelson.engine.store.read;

import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.ExtentFiles;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/// Hands the reads that missed the page cache to a thread, several at a time. The miss has already started each one's
/// disk read, so they still wait side by side, and share one hand-off.
public final class ColdReads {
    private static final int MAX_READS = 16;
    private static final int MAX_BYTES = 256 << 10;

    private final StoreWork work;
    private final ExtentFiles files;
    private final ReadAhead readAhead = new ReadAhead();
    private List<BlockRead> waiting = new ArrayList<>();
    private int bytes;

    public ColdReads(StoreWork work, ExtentFiles files) {
        this.work = work;
        this.files = files;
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

    /// Brings a whole slot into the page cache once two small reads in close succession have missed it.
    ///
    /// A slot costs the disk about eight times a block. That pays for a scan, or for data that fits the cache.
    /// Reads that are spread over far more seldom meet in one slot, and so stay as small as they are.
    private final class ReadAhead {
        private static final int REMEMBERED_SLOTS = 1024;
        private static final int MAX_WAITING = 8;

        /// One more than the slot that last missed, of those that share an index.
        private final int[] missed = new int[REMEMBERED_SLOTS];

        /// The first is being read.
        private final Deque<Integer> slots = new ArrayDeque<>();

        void noteMiss(int slot) {
            int index = slot % REMEMBERED_SLOTS;
            if (missed[index] != slot + 1) {
                missed[index] = slot + 1;
            } else if (slots.size() < MAX_WAITING && !slots.contains(slot)) {
                missed[index] = 0;
                slots.addLast(slot);
                if (slots.size() == 1) {
                    readNext();
                }
            }
        }

        private void readNext() {
            int slot = slots.getFirst();
            work.run(() -> read(slot), () -> {
                slots.removeFirst();
                if (!slots.isEmpty()) {
                    readNext();
                }
            });
        }

        private void read(int slot) {
            ByteBuf scratch = files.allocator().directBuffer(files.chunkBytes());
            try {
                files.readSlots(new int[] {slot}, scratch.nioBuffer(0, files.chunkBytes()));
            } catch (IOException _) {
                // Whoever needs a block of it meets the error again, and can repair that.
            } finally {
                scratch.release();
            }
        }
    }
}
