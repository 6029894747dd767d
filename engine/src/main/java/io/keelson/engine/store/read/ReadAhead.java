package io.keelson.engine.store.read;

import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.ExtentFiles;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;

/// Brings a whole slot into the page cache once two small reads in close succession have missed it.
///
/// A slot costs the disk about eight times a block. That pays for a scan, or for data that fits the cache. Reads that
/// are spread over far more seldom meet in one slot, and so stay as small as they are.
final class ReadAhead {
    private static final int REMEMBERED_SLOTS = 1024;
    private static final int MAX_WAITING = 8;

    private final StoreWork work;
    private final ExtentFiles files;

    /// One more than the slot that last missed, of those that share an index.
    private final int[] missed = new int[REMEMBERED_SLOTS];

    /// The first is being read.
    private final Deque<Integer> waiting = new ArrayDeque<>();

    ReadAhead(StoreWork work, ExtentFiles files) {
        this.work = work;
        this.files = files;
    }

    void noteMiss(int slot) {
        int index = slot % REMEMBERED_SLOTS;
        if (missed[index] != slot + 1) {
            missed[index] = slot + 1;
        } else if (waiting.size() < MAX_WAITING && !waiting.contains(slot)) {
            missed[index] = 0;
            waiting.addLast(slot);
            if (waiting.size() == 1) {
                readNext();
            }
        }
    }

    private void readNext() {
        int slot = waiting.getFirst();
        work.run(() -> read(slot), () -> {
            waiting.removeFirst();
            if (!waiting.isEmpty()) {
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
