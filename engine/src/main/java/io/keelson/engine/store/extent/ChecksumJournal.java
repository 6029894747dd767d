package io.keelson.engine.store.extent;

import static io.keelson.engine.host.DiskFile.PAGE_BYTES;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import org.roaringbitmap.RoaringBitmap;

/// An undo journal for the [ChecksumFile]: a durable copy of each page that has changed since that was last synced.
///
/// A power cut may garble a sector that is being written. In that file a sector also holds the checksums of blocks that
/// nobody changed, which replay does not bring back.
///
/// The journal is a row of batches, and is only appended to. A batch is a page with a checksum, a count and the pages'
/// numbers, followed by those pages. One thread uses it at a time.
public final class ChecksumJournal {
    private static final int MAX_BATCH_PAGES = 256;
    private static final int NUMBERS_OFFSET = 2 * Integer.BYTES;

    private final Disk disk;
    private final String path;
    private final RoaringBitmap saved = new RoaringBitmap();
    private long endOffset;

    interface PageVisitor {
        void visit(int number, ByteBuffer page) throws IOException;
    }

    public ChecksumJournal(Disk disk, String path) {
        this.disk = disk;
        this.path = path;
    }

    /// Visits the pages that an earlier run saved. Call it first. A torn batch ends the journal: no page of it had
    /// been changed yet.
    public void load(PageVisitor visitor) throws IOException {
        try (DiskFile file = disk.open(path)) {
            for (ByteBuffer batch = readBatch(file); batch.hasRemaining(); batch = readBatch(file)) {
                endOffset += batch.capacity();
                for (int index = 0; index < batch.getInt(Integer.BYTES); index++) {
                    int number = batch.getInt(NUMBERS_OFFSET + index * Integer.BYTES);
                    visitor.visit(number, page(batch, index));
                    saved.add(number);
                }
            }
        } catch (NoSuchFileException _) {
            // Release 0.2.0 kept none.
        }
    }

    /// How many of `wanted` pages it should take at a time. A nearly full disk must keep room for all else.
    int affordable(int wanted) throws IOException {
        return wanted <= MAX_BATCH_PAGES
                ? wanted
                : Math.clamp(disk.freeBytes() / 4 / PAGE_BYTES, MAX_BATCH_PAGES, wanted);
    }

    /// Durably copies those of `pages` that it does not have yet.
    void save(RoaringBitmap pages, DiskFile source) throws IOException {
        int[] numbers = RoaringBitmap.andNot(pages, saved).toArray();
        if (numbers.length == 0) {
            return;
        }
        try (DiskFile file = disk.open(path)) {
            for (int first = 0; first < numbers.length; first += MAX_BATCH_PAGES) {
                int end = Math.min(first + MAX_BATCH_PAGES, numbers.length);
                ByteBuffer batch = batchOf(Arrays.copyOfRange(numbers, first, end), source);
                file.write(endOffset, batch);
                endOffset += batch.capacity();
            }
            file.sync();
        }
        saved.or(pages);
    }

    /// Call it once all pages are synced. It is durable, since the copies are too old for the next checkpoint.
    public void clear() throws IOException {
        try (DiskFile file = disk.open(path)) {
            if (file.size() > 0) {
                file.truncate(0);
                file.sync();
            }
        }
        saved.clear();
        endOffset = 0;
    }

    private static ByteBuffer batchOf(int[] numbers, DiskFile source) throws IOException {
        var batch = ByteBuffer.allocate((1 + numbers.length) * PAGE_BYTES).putInt(Integer.BYTES, numbers.length);
        for (int index = 0; index < numbers.length; index++) {
            batch.putInt(NUMBERS_OFFSET + index * Integer.BYTES, numbers[index]);
            source.read((long) numbers[index] * PAGE_BYTES, page(batch, index));
        }
        return batch.putInt(0, checksum(batch));
    }

    /// Empty at the end of the journal.
    private ByteBuffer readBatch(DiskFile file) throws IOException {
        var header = ByteBuffer.allocate(NUMBERS_OFFSET);
        file.read(endOffset, header);
        int count = header.getInt(Integer.BYTES);
        if (count < 1 || count > MAX_BATCH_PAGES) {
            return ByteBuffer.allocate(0);
        }
        var batch = ByteBuffer.allocate((1 + count) * PAGE_BYTES);
        file.read(endOffset, batch.duplicate());
        return batch.getInt(0) == checksum(batch) ? batch : ByteBuffer.allocate(0);
    }

    private static ByteBuffer page(ByteBuffer batch, int index) {
        return batch.slice((1 + index) * PAGE_BYTES, PAGE_BYTES);
    }

    private static int checksum(ByteBuffer batch) {
        return Blocks.checksum(batch.duplicate().position(Integer.BYTES));
    }
}
