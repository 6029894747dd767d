package io.keelson.engine.store.extent;

import static io.keelson.engine.host.DiskFile.PAGE_BYTES;

import com.carrotsearch.hppc.LongIntHashMap;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.store.disk.StoreWork;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.roaringbitmap.RoaringBitmap;

/// The checksum of each block of the data file, by address. Any thread may call it.
///
/// A system call for the four bytes of a small write would cost a third of applying it. So checksums wait in memory,
/// where readers find them, and go to the file many at a time, once the [ChecksumJournal] has their pages. Like the
/// page cache, they last only from the next [#sync].
public final class ChecksumFile implements Closeable {
    private static final int PAGE_CHECKSUMS = PAGE_BYTES / Integer.BYTES;
    private static final int MAX_WAITING = 24_000;

    /// A writer waits for a sync that is under way only beyond this.
    private static final int MAX_WAITING_FOR_SYNC = 4 * MAX_WAITING;

    private final DiskFile file;
    private final ChecksumJournal journal;
    private final ByteBufAllocator allocator;

    /// Held while the files are changed. The maps have the object's own lock, which is never held over a disk call.
    private final ReentrantLock fileLock = new ReentrantLock();

    private boolean failed;
    private LongIntHashMap waiting = new LongIntHashMap();
    private LongIntHashMap leaving = new LongIntHashMap();

    public ChecksumFile(DiskFile file, ChecksumJournal journal, ByteBufAllocator allocator) {
        this.journal = journal;
        this.file = file;
        this.allocator = allocator;
    }

    /// Puts back the pages that were being changed when the last run ended. Replay then changes them again.
    public void rollBack() throws IOException {
        journal.load((number, page) -> file.write((long) number * PAGE_BYTES, page));
    }

    /// As [#rollBack], for a store that is only read.
    public void rollBackInMemory() throws IOException {
        journal.load((number, page) -> {
            long first = (long) number * PAGE_CHECKSUMS;
            int[] stored = read(first, PAGE_CHECKSUMS);
            for (int index = 0; index < PAGE_CHECKSUMS; index++) {
                int saved = page.getInt(index * Integer.BYTES);
                if (saved != stored[index]) {
                    remember(first + index, new int[] {saved}, 0, 1);
                }
            }
        });
    }

    /// Whether the stored checksums are known to be `actual` with no wait for the disk.
    public boolean matchesCached(long address, int[] actual) {
        int[] stored = new int[actual.length];
        BitSet known = fillFromMemory(address, stored);
        if (known.cardinality() < stored.length) {
            int length = stored.length * Integer.BYTES;
            ByteBuf bytes = allocator.directBuffer(length);
            try {
                ByteBuffer target = bytes.nioBuffer(0, length);
                if (!file.readCached(address * Integer.BYTES, target.duplicate())) {
                    return false;
                }
                fillRest(stored, known, target);
            } finally {
                bytes.release();
            }
        }
        return Arrays.equals(actual, stored);
    }

    public int[] read(long address, int count) throws IOException {
        int[] stored = new int[count];
        BitSet known = fillFromMemory(address, stored);
        var bytes = ByteBuffer.allocate(count * Integer.BYTES);
        file.read(address * Integer.BYTES, bytes.duplicate());
        fillRest(stored, known, bytes);
        return stored;
    }

    /// Reads past the page cache. The checksums lie within one page.
    public int[] readUncached(long address, int count) throws IOException {
        int[] stored = new int[count];
        BitSet known = fillFromMemory(address, stored);
        var page = ByteBuffer.allocate(PAGE_BYTES);
        file.readUncached(address / PAGE_CHECKSUMS * PAGE_BYTES, page.duplicate());
        fillRest(stored, known, page.position((int) (address % PAGE_CHECKSUMS) * Integer.BYTES));
        return stored;
    }

    public void write(long address, int[] checksums, int first, int count) throws IOException {
        int waitingCount = remember(address, checksums, first, count);
        if (waitingCount >= (fileLock.isLocked() ? MAX_WAITING_FOR_SYNC : MAX_WAITING)) {
            change(this::writeWaiting);
        }
    }

    public void sync() throws IOException {
        change(() -> {
            writeWaiting();
            syncWritten();
        });
    }

    /// Nothing is changed after a failure: a later sync would pass, and clear the journal that has to undo it.
    private void change(StoreWork.Step step) throws IOException {
        fileLock.lock();
        try {
            if (failed) {
                throw new IOException("an earlier write of the checksums failed");
            }
            failed = true;
            step.run();
            failed = false;
        } finally {
            fileLock.unlock();
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    /// This comes before any read of the file: a checksum leaves memory only once the file has it.
    private synchronized BitSet fillFromMemory(long address, int[] stored) {
        var known = new BitSet();
        for (LongIntHashMap newer : List.of(leaving, waiting)) {
            for (int index = 0; index < stored.length && !newer.isEmpty(); index++) {
                int entry = newer.indexOf(address + index);
                if (newer.indexExists(entry)) {
                    stored[index] = newer.indexGet(entry);
                    known.set(index);
                }
            }
        }
        return known;
    }

    private static void fillRest(int[] stored, BitSet known, ByteBuffer bytes) {
        for (int index = known.nextClearBit(0); index < stored.length; index = known.nextClearBit(index + 1)) {
            stored[index] = bytes.getInt(bytes.position() + index * Integer.BYTES);
        }
    }

    /// Returns how many now wait.
    private synchronized int remember(long address, int[] checksums, int first, int count) {
        for (int index = 0; index < count; index++) {
            waiting.put(address + index, checksums[first + index]);
        }
        return waiting.size();
    }

    private void writeWaiting() throws IOException {
        writeOut(startLeaving());
        synchronized (this) {
            leaving = new LongIntHashMap();
        }
    }

    private synchronized LongIntHashMap startLeaving() {
        leaving = waiting;
        waiting = new LongIntHashMap();
        return leaving;
    }

    private void writeOut(LongIntHashMap checksums) throws IOException {
        long[] addresses = checksums.keys().toArray();
        Arrays.sort(addresses);
        int[] pages = Arrays.stream(addresses)
                .mapToInt(address -> (int) (address / PAGE_CHECKSUMS))
                .distinct()
                .toArray();
        int step = journal.affordable(pages.length);
        for (int first = 0, from = 0; first < pages.length; first += step) {
            if (step < pages.length) {
                syncWritten();
            }
            int[] slice = Arrays.copyOfRange(pages, first, Math.min(first + step, pages.length));
            int to = from;
            while (to < addresses.length && addresses[to] / PAGE_CHECKSUMS <= slice[slice.length - 1]) {
                to++;
            }
            journal.save(RoaringBitmap.bitmapOf(slice), file);
            writeInPlace(Arrays.copyOfRange(addresses, from, to), checksums);
            from = to;
        }
    }

    private void syncWritten() throws IOException {
        file.sync();
        journal.clear();
    }

    private void writeInPlace(long[] addresses, LongIntHashMap checksums) throws IOException {
        var page = ByteBuffer.allocate(PAGE_BYTES);
        for (int first = 0, end = 1; end <= addresses.length; end++) {
            if (end == addresses.length || addresses[end] / PAGE_CHECKSUMS != addresses[first] / PAGE_CHECKSUMS) {
                int span = (int) (addresses[end - 1] - addresses[first]) + 1;
                ByteBuffer bytes = page.slice(0, span * Integer.BYTES);
                if (span > end - first) {
                    file.read(addresses[first] * Integer.BYTES, bytes.duplicate());
                }
                for (int index = first; index < end; index++) {
                    int offset = (int) (addresses[index] - addresses[first]) * Integer.BYTES;
                    bytes.putInt(offset, checksums.get(addresses[index]));
                }
                file.write(addresses[first] * Integer.BYTES, bytes);
                first = end;
            }
        }
    }
}
